"""Doc comments, as each language has them."""

import re
import textwrap

from stoker.code import Language, TooDeepError, enclosing_function, parse, walk
from stoker.code.comparing import is_only_comments
from stoker.context.target import Target
from stoker.workspace.edits.indentation import indentation

_COMMENT = re.compile(r"""(?m)(?:(?<!\S)(?://|# |/\*|<!--|\"\"\")|^[ \t]*\* )(.*)""")


def chinese_comments(text: str) -> str:
    """Their words, if the file is commented in Chinese. Tags and a licence in English do not change that."""
    worded = [line for line in _COMMENT.findall(text) if re.search(r"\w", line) and "@" not in line]
    chinese = [line for line in worded if re.search("[\u4e00-\u9fff]", line)]
    return re.sub(r"[\x00-\x7f]+", " ", " ".join(chinese)) if len(chinese) * 5 > len(worded) else ""


def lost_comments(target: Target, code: str) -> list[str]:
    """A warning if comments within functions would go. A doc comment is meant to be replaced."""
    parsed, lost = target.file.version.parsed, []
    waiting = [parsed.tree.root_node] if parsed else []
    while waiting:
        node = waiting.pop()
        line, said = node.start_point.row, (node.text or b"").decode(errors="replace") if "comment" in node.type else ""
        if line > target.last_line or node.end_point.row < target.first_line:
            continue
        if not said:
            waiting += reversed(node.children)
        elif "".join(said.split()) not in "".join(code.split()) and enclosing_function(target.file.outline, line):
            lost.append(str(line + 1))
    return [f"It drops or rewords the comment on line {', '.join(lost)}."] if lost else []


def with_lone_comment(code: str, target: Target) -> str | None:
    """If the model wrote the comment and left out the code, the target with that comment in its place."""
    parsed, comment = target.file.version.parsed, textwrap.dedent(code).strip()
    symbol = next(
        (one for one in walk(target.file.outline.symbols) if one.start_line >= target.first_line and not one.implied),
        None,
    )
    if not (parsed and symbol and symbol.start_line <= target.last_line and _is_comment(comment, parsed.language)):
        return None
    lines, at = target.text.split("\n"), symbol.start_line - target.first_line
    if not parsed.language.docstrings or comment.startswith(parsed.language.line_comment):
        old = target.file.lines(symbol.start_line, symbol.start_line).with_doc_comment().first_line - target.first_line
        return "\n".join([*lines[: max(old, 0)], textwrap.indent(comment, indentation(lines[at])), *lines[at:]])
    point = (symbol.name_line, len(indentation(lines[symbol.name_line - target.first_line])))
    keyword = parsed.tree.root_node.descendant_for_point_range(point, point)
    body = keyword.parent.child_by_field_name("body") if keyword and keyword.parent else None
    if not (body and body.children) or not symbol.name_line < body.start_point.row <= target.last_line:
        return None
    at = body.start_point.row - target.first_line
    first = body.children[0]
    rest = first.end_point.row + 1 - target.first_line if parsed.language.is_comment(first) else at
    return "\n".join([*lines[:at], textwrap.indent(comment, indentation(lines[at])), *lines[rest:]])


def _is_comment(text: str, language: Language) -> bool:
    try:
        return is_only_comments(parse(text, language.script_language or language))
    except TooDeepError:
        return False
