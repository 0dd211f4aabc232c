"""Finding calls in an edit to functions that the project does not have."""

import builtins
import re

from stoker.code import terms
from stoker.code.literals import blank_literals
from stoker.code.types.catalogue import Catalogue
from stoker.code.types.scope import OF_EVERY_OBJECT
from stoker.code.types.values import Value
from stoker.context.completion.slot import Slot
from stoker.context.completion.surroundings import Surroundings
from stoker.context.target import Target
from stoker.edits.checks import Version

_CALL = re.compile(r"(?<![\w$@])([A-Za-z_$][\w$]*)\s*\(")
_DECLARES = (
    r"(?<![.>:\w])(?<!\bnew ){0}\b(?!\s*\()"  # a variable or a parameter
    r"|\.{0}\s*=[^=]"
    r"|[\w>\]*&)](?<!return)(?<!await)(?<!else)(?<!\bif)(?<!\bnot)(?<!\bin)(?<!\band)(?<!\bor)(?<![=-]>) +{0}\s*\("
    r"|(?m:^)[ \t]*{0}\(.*\{{"
)
_GO_BUILT_INS = """append cap clear close complex copy delete len make max min new panic print println recover
    string int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 float32 float64 byte rune bool"""
_BUILT_IN = {"python": dir(builtins), "go": _GO_BUILT_INS.split(), "java": [], "csharp": ["nameof"]}
"""In the other languages, too much comes from outside for a bare name to be judged."""
_MOST_CALLS = 40


def unknown_calls(around: Surroundings, target: Target, after: Version, code: str) -> list[str]:
    """A sentence for each. `around` is from before the edit, and `code` has taken the target's place."""
    if not (after.parsed and around.view.snapshot.index.is_current):
        return []
    blanked = blank_literals(code, around.language)
    calls = {found[1]: found for found in reversed(list(_CALL.finditer(blanked)))}
    new = [
        name
        for name in reversed(calls)
        if name not in around.keywords and not re.search(rf"\b{re.escape(name)}\s*\(", target.text)
    ]
    warnings = []
    for name in new[:_MOST_CALLS]:
        if name in OF_EVERY_OBJECT or re.search(_DECLARES.format(re.escape(name)), blanked):
            continue
        offset = target.start + calls[name].start()
        there = around.moved(after.parsed, offset, target.first_line, target.last_line)
        slot = Slot(there, after.text[len(there.above) : offset])
        if owner := _lacking(slot, name):
            warnings.append(f"Line {there.line + 1} calls {name}, which {owner} does not have.")
    return warnings


def _lacking(slot: Slot, name: str) -> str:
    """Less strict than completion's check, since this only warns: a name that is nowhere in the project is enough."""
    around = slot.surroundings
    if slot.is_member and slot.receiver and slot.rules_out(name):
        return slot.receiver.name
    is_known = re.search(rf"\b{re.escape(name)}\b", around.above + around.below) or around.names.files_with(name)[1:]
    if is_known or any(len(around.tables.look_up(key)[0]) for key in terms.body_keys(name)[-1:]):
        return ""
    if slot.is_member:
        receiver = slot.receiver
        return receiver.name if receiver and _is_all_ours(around.catalogue, receiver, name) else ""
    imports = around.names.outline(around.path).imports
    is_open = any(one.static or (one.wildcard and around.scope.family in ("python", "go")) for one in imports)
    is_type = name[0].isupper() and slot.code.rstrip().endswith(("new", "["))
    if around.scope.family not in _BUILT_IN or name in _BUILT_IN[around.scope.family] or is_open or is_type:
        return ""
    owners = around.scope.own_types() if around.language and around.language.implicit_self else []
    return "the project" if all(_is_all_ours(around.catalogue, owner, name) for owner in owners) else ""


def _is_all_ours(catalogue: Catalogue, value: Value | None, name: str, depth: int = 0) -> bool:
    """Nothing that it inherits comes from a library, and it has no such member."""
    if value is None or value.is_foreign or depth > 10:
        return value is not None and value.name in ("object", "Object", "ABC", "Serializable")
    members = catalogue.members(value).by_name
    is_enum = value.declared and value.declared.symbol.kind == "enum"
    if is_enum or name in members or "__getattr__" in members:
        return False
    return all(_is_all_ours(catalogue, parent, name, depth + 1) for parent in catalogue.supertypes(value))
