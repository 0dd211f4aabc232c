"""A likely name, shown as the project really uses it."""

import re

from stoker.code import FUNCTION_KINDS
from stoker.context.completion.ranking import Ranked, Ranking
from stoker.context.completion.snippets import Snippet

_LONGEST_LINE = 110


def example(ranking: Ranking, ranked: Ranked) -> Snippet:
    """The line that is most like the cursor's; or the signature, if nothing calls it yet."""
    reason = f"{ranked.name} is likely here ({ranked.probability:.0%})"
    if use := _use_of(ranking, ranked.name):
        return Snippet(use[0], use[1][:_LONGEST_LINE], f"{reason}, and is used so", "cursor")
    return Snippet(ranked.declaration.path, ranked.declaration.symbol.signature[: 2 * _LONGEST_LINE], reason, "cursor")


def bare_call(ranking: Ranking, ranked: Ranked) -> Snippet | None:
    """Just the call out of such a line, with long arguments elided."""
    name, symbol = ranked.name, ranked.declaration.symbol
    if use := _use_of(ranking, name):
        path, line = use
    elif symbol.kind in FUNCTION_KINDS:
        parameters = (one.name for one in symbol.parameters if one.name not in ("self", "cls"))
        path, line = ranked.declaration.path, f"{name}({', '.join(parameters)})"
    else:
        return None
    call = re.search(rf"((?:\b\w{{1,12}}(?:\.|->|::))?\b{re.escape(name)}\()([^()]{{0,14}}\))?", line)
    return call and Snippet(path, call[1] + (call[2] or "...)"), f"the line may call {name}", "cursor")


def _use_of(ranking: Ranking, name: str) -> tuple[str, str] | None:
    view = ranking.slot.surroundings.view
    for site in ranking.habits.sites(name, 4):
        line = "".join(view.lines(site.path)[site.line : site.line + 1]).strip()
        if 0 <= line.find(name) < _LONGEST_LINE - len(name) - 8 and not line.startswith(("//", "/*", "*", "#")):
            return site.path, line
    return None
