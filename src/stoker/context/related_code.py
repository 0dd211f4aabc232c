"""What a model is shown beside the code that it works on."""

import re
from textwrap import dedent

from stoker.code import FUNCTION_KINDS, Symbol, walk
from stoker.code.declarations import Declaration
from stoker.code.languages.mybatis.statements import statements_used
from stoker.context.completion.line_context import LineContext
from stoker.context.completion.ranking import Ranking
from stoker.context.completion.slot import NameSlot
from stoker.context.completion.snippets import Snippet, outlines, with_members, within
from stoker.context.completion.tiers import stable_tier
from stoker.context.quoting import fence_label, structure_around, truncator
from stoker.context.target import Target
from stoker.index.project import Project
from stoker.prompts import Part, Texts, quote, trailing_lines
from stoker.prompts.fitting import Measure

_LINES_ABOVE, _LINES_BELOW = 40, 20
_INDEX_WAIT_SECONDS = 5
_MOST_NAMES = 60
_CODE_LIKE_NAME = re.compile(r"\b\w*(?:[a-z][A-Z]|_)\w*|\b[A-Z]\w+", re.ASCII)


async def line_context_of(project: Project, target: Target) -> LineContext:
    """Seen from the target's last line, so that the code in it counts as nearby."""
    await project.index.catch_up(_INDEX_WAIT_SECONDS, thorough=True)
    version = target.file.version
    language = version.parsed.language if version.parsed else None
    return LineContext(project.view(), version.path, language, version.text, target.end, version.parsed)


def project_context(
    around: LineContext, target: Target, request: str, most_chars: int, *, is_reading: bool = False
) -> list[Part]:
    """The code's SQL, the declarations that it and the request name, and then what a completion there would get.

    Code that is only read needs no examples to follow, and none of the names that it might go on to use.
    """
    statements = statements_used(around.resolver, target.file.version.parsed, target.first_line, target.last_line)
    sql = within([Snippet(path, text, "the code's SQL") for path, text in statements], most_chars * 2 // 3)
    most_chars -= sum(snippet.cost for snippet in sql)
    code_like = list(dict.fromkeys(_CODE_LIKE_NAME.findall(request)))[:_MOST_NAMES]
    in_request = [
        declared
        for name in code_like
        for path in around.resolver.files_with(name)[1:4]
        for declared in around.resolver.declarations(path).named(name)
    ]
    names = list(dict.fromkeys(re.findall(r"[A-Za-z_]\w+", target.text)))[: 4 * _MOST_NAMES]
    in_code = (around.resolver.look_up(around.path, name) for name in names)
    named = [(one, "named in the request") for one in in_request]
    named += [(one, "used in the code") for one in in_code if isinstance(one, Declaration) and one.path != around.path]
    members = [(member, why) for one, why in named for member in with_members(one, private=is_reading)]
    if is_reading:
        members = [(one, why) for one, why in members if one.symbol.name in names or _is_data(one.symbol)]
    snippets = outlines(members, most_chars // 2)
    if is_reading:
        snippets += within(_own_functions(target, names), most_chars // 2)
    room = most_chars - sum(snippet.cost for snippet in snippets)
    more = stable_tier(Ranking(NameSlot(around, "")), room, max(0, target.first_line - _LINES_ABOVE))
    shown = "\n".join(snippet.text for snippet in snippets)
    more = [one for one in more if not all(line.rstrip(" {}") in shown for line in one.text.split("\n"))]
    more = [one for one in more if one.path not in {statement.path for statement in sql}]
    if is_reading:
        more = [one for one in more if not one.reason.startswith("similar") and _declared_in(one) & set(names)]
    return [
        Part(one.path, quote(one.text, one.path, fence_label(one.path)), -rank, reason=one.reason, spare=True)
        for rank, one in enumerate([*sql, *snippets, *more])
    ]


def _is_data(symbol: Symbol) -> bool:
    return symbol.kind not in FUNCTION_KINDS and not symbol.implied


def _own_functions(target: Target, names: list[str]) -> list[Snippet]:
    """Those elsewhere in its file that the code uses, the shortest first."""
    used = (one for one in walk(target.file.outline.symbols) if one.name in names and not one.implied)
    bodies = [
        target.file.lines(one.start_line, one.end_line).text
        for one in used
        if one.kind in (*FUNCTION_KINDS, "property")
        and (one.end_line < target.first_line or one.start_line > target.last_line)
    ]
    return [Snippet(target.file.document.path, dedent(body), "used in the code") for body in sorted(bodies, key=len)]


def _declared_in(snippet: Snippet) -> set[str]:
    """Roughly: the functions and types."""
    return set(re.findall(r"\b[A-Z]\w+|\b\w+(?=(?: = function)?\()", snippet.text))


def neighbours(target: Target, texts: Texts) -> dict[str, list[Part]]:
    """The slots `before` and `after`."""
    document = target.file.document
    label = fence_label(document.path)
    above = "\n".join(target.above.rsplit("\n", _LINES_ABOVE + 1)[-_LINES_ABOVE - 1 :]).strip("\n")
    below = "\n".join(target.below.split("\n", _LINES_BELOW + 1)[: _LINES_BELOW + 1]).strip("\n")

    def cut_above(limit: int, measure: Measure) -> str:
        kept = trailing_lines(above, limit - measure(quote("", language=label)) - 1, measure)
        return quote(kept, language=label) if kept.strip() else ""

    before, after = list[Part](), list[Part]()
    if target.first_line > _LINES_ABOVE and (
        structure := structure_around(document, target.first_line, target.last_line, texts, 30, target.file.outline)
    ):
        before.append(structure)
    if above.strip():
        before.append(Part("the lines before", quote(above, language=label), 20, cut=cut_above, spare=True))
    if below.strip():
        quoted = quote(below, language=label)
        after.append(Part("the lines after", quoted, 20, cut=truncator(quoted), spare=True))
    return {"before": before, "after": after}
