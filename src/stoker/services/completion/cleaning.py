"""From what a model wrote to what can be inserted."""

import re
import textwrap
from itertools import groupby
from typing import NamedTuple

from stoker.context.completion.slot import blank_literals, typed_name
from stoker.models.fim import FORMATS
from stoker.services.completion.extent import CLOSERS, OPENERS, Gap, end_of, indent_of

_CONTROL = re.compile(
    "|".join(sorted({re.escape(token) for fim in FORMATS.values() for token in fim.ends if token[0] != "["}))
)
_NOISE = re.compile("|".join(re.escape(token) for fim in FORMATS.values() for token in fim.noise))
_FENCED = re.compile(r"(?sm)^\s*(`{3,})[^\n`]*\n(.*?)(?:\n?^\s*\1|\Z)")
_PROSE = re.compile(r"\s*(?:(?:I|[A-Z][a-z']+),?(?: [\w',]+){4}|[\u4e00-\u9fff]{4})")
_LOOP = re.compile(r"(.{2,40}?)\1{7,}")
_MOST_REPEATS = 3


class Cleaned(NamedTuple):
    text: str
    replaces: int = 0
    """How many characters after the cursor give way to it."""
    reason: str = ""
    """Why it is empty, or was cut."""


def from_chat(reply: str, gap: Gap) -> str:
    """The code in a chat model's reply, placed as a continuation would be."""
    fenced = _FENCED.search(reply)
    if not fenced and _PROSE.match(reply) and gap.language:
        return ""
    code = fenced[2] if fenced else reply
    shown = gap.above[-4000:] + gap.before
    # It may repeat any number of the lines before the cursor, with or without their indentation.
    for start in (found.end() for found in re.finditer(r"(?m)^[ \t]*(?=\S)", shown)):
        pattern = r"\s*" + r"\s*\n\s*".join(re.escape(line.strip()) for line in shown[start:].rstrip().split("\n"))
        if "\n" in shown[start:] and (echo := re.match(pattern, code)):
            code = code[echo.end() :] if gap.before.strip() else code[echo.end() :].lstrip("\n")
            break
    margin = gap.before[: len(gap.before) - len(gap.before.lstrip())]
    first, newline, rest = code.partition("\n")
    if not gap.before.strip():
        is_relative = min((indent_of(line) for line in rest.split("\n") if line.strip()), default=0) < indent_of(margin)
        if first[:1].isspace() or is_relative:
            return textwrap.indent(textwrap.dedent(code), margin).removeprefix(margin)
    elif rest.strip() and all(indent_of(line) < indent_of(margin) for line in rest.strip("\n").split("\n")[-1:]):
        return first + newline + textwrap.indent(rest, margin)
    return code


def prepared(raw: str, gap: Gap) -> str:
    """Without control tokens and what is already typed, and indented as the file is."""
    text = _CONTROL.split(_NOISE.sub("", raw.replace("\r\n", "\n")), maxsplit=1)[0]
    if gap.language:
        text = re.split(r"(?m)^\s*```", text, maxsplit=1)[0]
    return _with_files_indentation(_without_echo(text, gap), gap)


def clean(raw: str, gap: Gap, *, cut_off: bool = False) -> Cleaned:
    text, reason = prepared(raw, gap), ""
    if not text.strip():
        return Cleaned("", reason="The model suggested nothing.")
    if end := end_of(text if cut_off else text + "\n", gap):
        reason = f"Cut where {end[1]}." if text[end[0] :].strip() else ""
        text = text[: end[0]]
    elif cut_off and "\n" in text.strip():
        text, reason = text.rpartition("\n")[0], "Cut at the last whole line within the length limit."
    for step, why in (
        (_without_repetition, "the model repeated itself"),
        (_without_following_lines, "the file goes on"),
    ):
        if (shorter := step(text.rstrip(), gap)) != text.rstrip():
            text, reason = shorter, f"Cut where {why}."
    text, replaces = _meet_rest_of_line(text.rstrip(), gap)
    if not gap.before.strip() and text.strip() == gap.line_above.strip() and len(text.strip()) > 8:
        return Cleaned("", reason="The model only repeated the line above.")
    if not text.strip():
        return Cleaned("", reason=reason.replace("Cut where", "Nothing new:") or "It only repeated what follows.")
    return Cleaned(text, replaces, reason)


def _without_echo(text: str, gap: Gap) -> str:
    typed = gap.before.lstrip()
    if not typed:
        first, *rest = text.split("\n")
        # A model that starts the line afresh gives the indentation again.
        is_again = gap.before and first.startswith(gap.before) and first.strip()
        return "\n".join([first.removeprefix(gap.before), *rest]) if is_again else text
    starts = [0, *(found.start() for found in re.finditer(r"(?<![\w$])[\w$]", typed[-200:]))]
    for echo in (typed if not start else typed[-200:][start:] for start in starts):
        is_telling = echo == typed or len(echo.strip()) > 3 or (echo == typed_name(typed) and len(echo) > 1)
        if is_telling and re.search(r"\w", echo) and text.lstrip(" \t").startswith(echo):
            return text.lstrip(" \t")[len(echo) :]
    return text.lstrip(" ") if typed.endswith(" ") else text


def _with_files_indentation(text: str, gap: Gap) -> str:
    margins = re.findall(r"(?m)^[ \t]+(?=[^\s*])", f"{gap.above[-3000:]}{gap.before}x{gap.below[:3000]}")
    if not margins or "\n" not in text:
        return text
    if sum("\t" in margin for margin in margins) * 2 > len(margins):
        width = min((len(margin) for margin in re.findall(r"\n( {2,})\S", text)), default=4)
        unit = 4 if width % 4 == 0 else 2
        return re.sub(rf"(?<=\n)( {{{unit}}})+", lambda found: "\t" * (len(found[0]) // unit), text)
    unit = min((len(margin) for margin in margins if "\t" not in margin and len(margin) > 1), default=4)
    return re.sub(r"(?<=\n)\t+", lambda found: " " * unit * len(found[0]), text)


def _without_repetition(text: str, gap: Gap) -> str:
    kept: list[str] = []
    for line, same in groupby(text.split("\n")):
        count = len(list(same))
        if count >= _MOST_REPEATS and line.strip():
            return "\n".join([*kept, line])
        kept += [line] * count
    for size in range(2, len(kept) // _MOST_REPEATS + 1):
        for start in range(len(kept) - size * _MOST_REPEATS + 1):
            if kept[start : start + size] * _MOST_REPEATS == kept[start : start + size * _MOST_REPEATS]:
                return "\n".join(kept[: start + size])
    loop = next((found for found in _LOOP.finditer(text) if re.search(r"[^\W\d]", found[1])), None)
    return text[: loop.start() + len(loop[1])] if loop else text


def _without_following_lines(text: str, gap: Gap) -> str:
    """Cut at a line that the file has next, unless it closes something that the suggestion opened."""
    if not gap.lines_below or gap.after.strip():
        return text
    following, depth, end = gap.lines_below[0], 0, -len(gap.before)
    written = (gap.before + text).split("\n")
    for number, (line, code) in enumerate(
        zip(written, blank_literals(gap.before + text, gap.language).split("\n"), strict=True)
    ):
        is_closer = line.lstrip()[:1] in tuple(CLOSERS)
        is_same = line.strip() == following.strip() and (not is_closer or indent_of(line) <= indent_of(following))
        if is_same and (number or not gap.before.strip()) and not (is_closer and depth > 0):
            return text[: max(0, end)].rstrip()
        new = code[len(gap.before) :] if number == 0 else code
        depth = max(0, depth + sum(map(new.count, OPENERS)) - sum(map(new.count, CLOSERS)))
        end += len(line) + 1
    return text


def _meet_rest_of_line(text: str, gap: Gap) -> tuple[str, int]:
    """Closers that the editor has already put after the cursor are not doubled."""
    after = gap.after.rstrip()
    if not after:
        return text, 0
    surplus = _unopened(text, gap)
    if not gap.only_closers_follow:
        if after in text and re.search(r"\w", after):
            return text[: text.rindex(after)], 0
        return text[: surplus[0]] if surplus else text, 0
    taken = 0
    for position in surplus:
        if not after[taken:].lstrip().startswith(text[position]):
            break
        if after[taken:].startswith(text[position:]) or text[position:] == after[taken:].lstrip():
            return text[:position], taken
        taken = after.index(text[position], taken) + 1
    rest = after[taken:].strip()
    if rest and not set(rest) & set(CLOSERS) and text.endswith(rest) and rest[0] not in "\"'`":
        return text.removesuffix(rest).rstrip(), taken
    return text, taken


def _unopened(text: str, gap: Gap) -> list[int]:
    """The positions of the brackets and quotes that close what was opened before the cursor."""
    code = blank_literals(gap.before + text, gap.language)[len(gap.before) :]
    quote = gap.after[:1]
    is_in_string = quote in ("'", '"', "`") and gap.before.count(quote) % 2 and quote in text
    positions, depth = [text.index(quote)] if is_in_string else [], 0
    for position, character in enumerate(code):
        depth += (character in OPENERS) - (character in CLOSERS)
        if depth < 0:
            positions.append(position)
            depth = 0
    return positions
