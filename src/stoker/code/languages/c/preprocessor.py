"""Blanking the parts of C, C++ and C# that only a preprocessor could read."""

import re
from dataclasses import dataclass, field

from stoker.code.nodes import blanked

_NOT_CODE = re.compile(
    rb"""//.*|/\*(?s:.*?)(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"|'(?:\\.[^'\n]{0,8}|[^'\\\n])'"""
    rb"|\#(?:\\\n|/\*(?s:.*?)(?:\*/|\Z)|.)*"
)
_CONDITIONAL = re.compile(rb"#[ \t]*(if|el(?:se|if)|endif)(?:n?def)?\b[ \t]*(0\b|false\b)?")

# The grammar ends a `#define` at its first comment.
_INNER_COMMENT = re.compile(rb"/\*(?>.*?\*/)(?=\s*\S)", re.DOTALL)

_LIST_OPENER = re.compile(rb"(?:\benum\b[\w\s:]*|=\s*)\Z")

_ARGUMENTS = rb"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
_MACRO = re.compile(
    rb"(?<![\w.])(?P<name>_*[A-Z][A-Z0-9_]{2,}|__[a-z_]+|_(?:In|Out|Inout)_\w*)\b(?>(?P<arguments>[ \t]*%b)?)"
    rb"(?=\s*[\w~;{}=]|\s*\[\[|\s*\*\s*\w+\)\s*\(|\s*\Z)" % _ARGUMENTS
)
_ATTRIBUTE_NAME = re.compile(
    rb"\w*(?:API|EXPORT|EXTERN|IMPORT|PUBLIC|INLINE|CONSTEXPR\d*|DEPRECATED|NODISCARD|NORETURN|CALL|CALLBACK|DECL)\b"
)
_SPECIFIERS = re.compile(
    rb"\b(?:static|inline|extern|virtual|explicit|friend|constexpr|const|volatile|mutable|typedef|typename)\b"
    rb"|\b(?:public|protected|private|signals|slots)\s*:|\btemplate\s*<.*>",
    re.DOTALL,
)
_STARTS_STATEMENT = re.compile(rb"\s*(?:return|if|else|for|while|do|switch|case|goto|throw|new|delete|using)\b")
_TYPE_AND_NAME = re.compile(
    rb"\s+(?:~|\[\[|(?:template|namespace|operator)\b|[\w:]+(?:<[^;{}()]*>[\w:]*)?[\s*&]+(?:[\w~]|\(\*))"
)
_TYPE_HEAD = re.compile(rb"\s+[\w:]+\s*(?:final\b|[:{<])")
_FUNCTION_NAME = re.compile(rb"\s+[\w:]+\s*\(")
_POINTER_NAME = re.compile(rb"\s*\*\s*\w+\)\s*\(")
_FUNCTION_HEAD = re.compile(rb"[\w\s:~<>,*&\[\]]+(?:operator\s*\W+)?%b[\w\s&]*" % _ARGUMENTS)
_VARIABLE_HEAD = re.compile(
    rb"(?!(?:struct|class|enum|union) \w+$)[\w\s:<>,*&]*[\w>][\s*&]+"
    rb"(?!(?:int|long|short|char|double|unsigned|struct|class)$)\w+(?:\[\w*\])*"
)
_HEAD_BYTES = 600


@dataclass(slots=True)
class _Conditional:
    branch_starts: list[int] = field(default_factory=list)
    never: bool = False


def mask_preprocessor(source: bytes, *, macros: bool) -> bytes:
    """Drop `#if` lines, and with `macros` also the macros that stand where attributes would."""
    masked, code = bytearray(source), bytearray(source)
    directives = []
    for match in _NOT_CODE.finditer(source):
        start, end = match.span()
        code[start:end] = (b"'" if source[start] in b"\"'" else b" ") * (end - start)
        if directive := _CONDITIONAL.match(source, start):
            directives.append((directive, end))
        elif match[0].startswith(b"#") and _is_in_list(code, start):
            masked[start:end] = blanked(match[0])  # the grammar allows no directive among enumerators or initializers
        elif match[0].startswith(b"#") and b"/*" in match[0]:
            masked[start:end] = _INNER_COMMENT.sub(_continued_blank, match[0])

    def blank(start: int, end: int) -> None:
        masked[start:end] = code[start:end] = blanked(source[start:end])

    open_conditionals: list[_Conditional] = []
    for directive, end in directives:
        blank(directive.start(), end)
        if directive[1] == b"if":
            open_conditionals.append(_Conditional(never=bool(directive[2])))
        if open_conditionals:
            open_conditionals[-1].branch_starts.append(directive.start())
            if directive[1] == b"endif":
                for start, stop in _unreadable_branches(open_conditionals.pop(), code):
                    blank(start, stop)
    if macros:
        for macro in _MACRO.finditer(bytes(code)):
            if _is_attribute(macro, code):
                blank(*macro.span())
    return bytes(masked)


def _is_in_list(code: bytearray, offset: int) -> bool:
    brace = code.rfind(b"{", max(0, offset - 20_000), offset)
    return (
        brace >= 0 and code.find(b"}", brace, offset) < 0 and bool(_LIST_OPENER.search(code, max(0, brace - 80), brace))
    )


def _continued_blank(comment: re.Match[bytes]) -> bytes:
    return blanked(comment[0]).replace(b" \n", b"\\\n")


def _unreadable_branches(conditional: _Conditional, code: bytearray) -> list[tuple[int, int]]:
    """Where the branches are rival pieces of one construct, such as its header, only the first is kept."""
    branches = list(zip(conditional.branch_starts, conditional.branch_starts[1:], strict=False))
    dead = [branches.pop(0)] if conditional.never else []
    if len(branches) > 1 and not any(_is_whole(code[start:end].rstrip()) for start, end in branches):
        return dead + branches[1:]
    return dead


def _is_whole(branch: bytearray) -> bool:
    balanced = branch.count(b"{") == branch.count(b"}") and branch.count(b"(") == branch.count(b")")
    return balanced and (not branch or branch.endswith((b";", b"}", b",")))


def _is_attribute(macro: re.Match[bytes], code: bytearray) -> bool:
    """Whether the declaration around a macro is complete without it."""
    start, end = macro.span()
    window = bytes(code[max(0, start - _HEAD_BYTES) : start])
    boundary = max(window.rfind(b";"), window.rfind(b"{"), window.rfind(b"}"))
    written = window[boundary + 1 :].strip()
    if _STARTS_STATEMENT.match(written):
        return False
    head = b" ".join(_SPECIFIERS.sub(b"", written).replace(b"'", b"").split())
    following = bytes(code[end : end + 200])
    named_so = bool(_ATTRIBUTE_NAME.fullmatch(macro["name"]))
    if following.lstrip().startswith(b"*") and not head.endswith(b"("):
        return False
    if not head:
        return _leads_declaration(macro, following, named_so, opens_block=window[boundary : boundary + 1] == b"{")
    if head in (b"class", b"struct", b"union", b"enum", b"enum class"):
        return bool(_TYPE_HEAD.match(following)) or (named_so and following.lstrip()[:1].isalpha())
    if head.endswith(b"(") and _POINTER_NAME.match(following):
        return True  # a calling convention: `int (WINAPI *run)(void)`
    if head.endswith(b",") and macro["arguments"] and following.lstrip()[:1].isalpha():
        return True  # it expands to items of a list
    if b"(" in head:
        return bool(_FUNCTION_HEAD.fullmatch(head))
    if b"=" in head or head.endswith((b",", b":", b"<", b"operator")):
        return False
    return bool(_FUNCTION_NAME.match(following) or _VARIABLE_HEAD.fullmatch(head))


def _leads_declaration(macro: re.Match[bytes], following: bytes, named_so: bool, *, opens_block: bool) -> bool:
    next_code = following.lstrip()
    if next_code[:1] in (b";", b"{", b"="):
        return False
    if next_code[:1] in (b"}", b""):
        return not opens_block  # it could be an enum's only member
    if named_so:
        return True
    if _ATTRIBUTE_NAME.match(next_code) and _FUNCTION_NAME.match(next_code.partition(b" ")[2].rjust(200)):
        return False  # the type in `DWORD WINAPI run(`
    ends_line = b"\n" in following[: len(following) - len(next_code)]
    is_result_type = not macro["arguments"] and _FUNCTION_NAME.match(following) and not _MACRO.match(next_code)
    return bool(_TYPE_AND_NAME.match(following) or (ends_line and not is_result_type))
