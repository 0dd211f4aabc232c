"""The test file in a model's reply, which may come in several blocks or in none."""

import re

from stoker.edits.checks import Doubted, Version, check_syntax
from stoker.features.tests.ecosystems.ecosystem import Ecosystem
from stoker.features.tests.merging import less_items, merged, with_imports, without
from stoker.features.tests.suite import every, flattened, imports_in
from stoker.llm.asking import Refused
from stoker.llm.code_blocks import code_blocks


def code_in(reply: str, ecosystem: Ecosystem) -> str:
    reply = reply.replace("\r\n", "\n")
    codes = [block.dedented + "\n" for block in code_blocks(reply) if block.is_closed]
    if not codes:
        if _names(reply, ecosystem) and not _syntax_error(reply, ecosystem):
            return reply.strip() + "\n"
        raise Refused("it has no fenced code block")
    largest = max(codes, key=lambda code: (len(_names(code, ecosystem)), len(code)))
    if (error := _syntax_error(largest, ecosystem)) and not isinstance(error, Doubted):  # a compiler judges the file
        raise error
    if not _names(largest, ecosystem):
        raise Refused(f"it has no test that {ecosystem.framework} would find")
    return _joined([code for code in codes if code is largest or not _syntax_error(code, ecosystem)], ecosystem)


def _joined(codes: list[str], ecosystem: Ecosystem) -> str:
    """Where a test comes twice, the model has corrected itself."""
    names = [_names(code, ecosystem) for code in codes]
    first, *rest = (
        code for at, code in enumerate(codes) if names[at] and not any(names[at] <= later for later in names[at + 1 :])
    )
    for code in rest:
        first = merged(ecosystem, without(ecosystem, first, _names(code, ecosystem)), code)
    return with_imports(ecosystem, first, imports_in(item for code in codes for item in ecosystem.read(code)))


def less_copies(draft: str, ecosystem: Ecosystem) -> str:
    """A small model writes the code under test out again, and its tests would then try only that copy."""
    own = {symbol.name for symbol in ecosystem.subject.outline.symbols if symbol.kind in ("class", "function")}
    copies = [
        item
        for item in flattened(ecosystem.read(draft))
        if item.kind in ("helper", "group") and item.identifier in own
        if not (any(every([item], "test")) or re.match(r"@[\w.]*fixture", item.text))
    ]
    return less_items(draft, copies)


def _syntax_error(code: str, ecosystem: Ecosystem) -> Refused | None:
    empty = Version.of(ecosystem.path, "", ecosystem.language)
    try:
        check_syntax(empty, empty.changed_to(code))
    except Refused as error:
        return error
    return None


def _names(code: str, ecosystem: Ecosystem) -> set[str]:
    return {test.name for test in every(ecosystem.read(code), "test")}
