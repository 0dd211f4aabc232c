"""What a model is shown beside the code that it works on."""

import re

from stoker.context.completion.ranking import Ranking
from stoker.context.completion.slot import Slot
from stoker.context.completion.snippets import outlines, with_members
from stoker.context.completion.surroundings import Surroundings
from stoker.context.completion.tiers import stable_tier
from stoker.prompts import Part, Texts, quote, trailing_lines
from stoker.prompts.fitting import Measure
from stoker.services.call import Call
from stoker.services.completion.prompt import as_part
from stoker.services.editing.target import Target
from stoker.services.quoted import cutter, fence_label, structure_around
from stoker.workspace.declarations import Declared

_LINES_ABOVE, _LINES_BELOW = 40, 20
_PATIENCE_SECONDS = 5
_MOST_NAMES = 60


async def surroundings_of(call: Call, target: Target) -> Surroundings:
    """Seen from the target's last line, so that the code in it counts as nearby."""
    await call.index.catch_up(_PATIENCE_SECONDS, thorough=True)
    version = target.file.version
    language = version.parsed.language if version.parsed else None
    return Surroundings(call.view(), version.path, language, version.text, target.end, version.parsed)


def project_context(around: Surroundings, target: Target, request: str, most_chars: int) -> list[Part]:
    """The declarations that the request and the code name, and then what a completion there would get."""
    in_request = [
        declared
        for name in list(dict.fromkeys(re.findall(r"\b\w*(?:[a-z][A-Z]|_)\w*|\b[A-Z]\w+", request, re.ASCII)))[
            :_MOST_NAMES
        ]
        for path in around.names.files_with(name)[1:4]
        for declared in around.names.declarations(path).named(name)
    ]
    names = list(dict.fromkeys(re.findall(r"[A-Za-z_]\w+", target.text)))[: 4 * _MOST_NAMES]
    in_code = (around.names.look_up(around.path, name) for name in names)
    named = [(one, "named in the request") for one in in_request]
    named += [(one, "used in the code") for one in in_code if isinstance(one, Declared) and one.path != around.path]
    snippets = outlines(((member, why) for one, why in named for member in with_members(one)), most_chars // 2)
    room = most_chars - sum(snippet.cost for snippet in snippets)
    more = stable_tier(Ranking(Slot(around, "")), room, max(0, target.first_line - _LINES_ABOVE))
    shown = "\n".join(snippet.text for snippet in snippets)
    snippets += [one for one in more if not all(line in shown for line in one.text.split("\n"))]
    return [as_part(snippet)._replace(importance=-rank, spare=True) for rank, snippet in enumerate(snippets)]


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
        after.append(Part("the lines after", quoted, 20, cut=cutter(quoted), spare=True))
    return {"before": before, "after": after}
