"""Cleaning a commit message of the preamble, labels, quotes and fences that a model puts around it."""

import json
import re
from contextlib import suppress

from stoker.llm.code_blocks import CodeBlock, split_reply

_LABEL = re.compile(
    r"(?i)^[#*_\s]*((suggested|proposed|final|git) )*(commit( message)?|message|subject|title|body"
    r"|提交(信息|说明|消息)|标题|正文)"
    r"[*_\s]*([:：][*_\s]*|$)"
)
_ANNOUNCEMENT = re.compile(r"(?i)\W*((suggested|final) )?(commit message|提交信息)[*_]*[:：]")
_PREAMBLE = re.compile(
    r"(?i)\W*((sure|certainly|okay|ok|of course)\b[,!.]|here('s|’s| is| are)\b|based on\b.*:$"
    r"|i('d| would)? suggest|.*commit message.*:\W*$"
    r"|好的|当然|以下是|下面是|根据.*[:：]$|.*提交(信息|说明|消息).*[:：]$)"
)
_AFTERWORD = re.compile(
    r"(?i)\W*(let me know|feel free|i hope|hope this|would you like|if you('d| would)? (like|need|want)"
    r"|this (commit )?message\b"
    r"|explanation\W*$|explanation\W*:|希望|如果(你|您)|如需|这[条个]提交(信息|说明|消息))|-{3,}$"
)
_PAIRS = {'"': '"', "'": "'", "`": "`", "“": "”", "「": "」", "**": "**"}


def bare_message(reply: str, *, is_list: bool = False) -> str:
    """A subject, a blank line and a body; or with `is_list`, just lines."""
    lines = [line.rstrip() for line in _unwrapped(re.sub(r"[\x00-\x08\x0b-\x1f]", "", reply)).split("\n")]
    del lines[: next((at for at, line in enumerate(lines) if _ANNOUNCEMENT.match(line)), 0)]
    while lines and (not _LABEL.sub("", lines[0]).strip() or _PREAMBLE.match(lines[0])):
        quoted = re.search(r"[:：]\s*([\"“`].+[\"”`])\W*$", lines.pop(0))  # Here it is: "Add x"
        lines[:0] = [quoted[1]] if quoted else []
    end = next((at for at, line in enumerate(lines) if at and _AFTERWORD.match(line)), len(lines))
    subject, _, body = _unquoted("\n".join(_LABEL.sub("", line) for line in lines[:end])).partition("\n")
    subject = _unquoted(re.sub(r"^(#+|>) +", "", subject))
    body = re.sub(r"\n{3,}", "\n\n", body).strip("\n")
    return (subject + ("\n" if is_list else "\n\n") + body).strip()


def _unwrapped(reply: str) -> str:
    """A fence counts as the wrapper unless a subject stands before it."""
    if tagged := re.search(r"(?is)<(commit[-_ ]?message|commit|message)>(.*?)</\1>", reply):
        reply = tagged[2]
    lead = ""
    for piece in split_reply(reply):
        is_announced = _PREAMBLE.match(lead) or _LABEL.fullmatch(lead) or lead.endswith((":", "："))
        if isinstance(piece, CodeBlock) and (not lead or is_announced):
            reply = piece.dedented or piece.opening.strip("`")
            break
        line = (piece if isinstance(piece, str) else piece.text).strip()
        if line and (not lead or _PREAMBLE.match(lead) or _PREAMBLE.match(line)):
            lead = line
    if typed := re.fullmatch(r"""(?s)\s*(?:\$ )?git commit -a?m (["'])(.*)\1\s*""", reply):
        return typed[2].replace(f"{typed[1]} -m {typed[1]}", "\n\n")
    with suppress(ValueError, RecursionError, AttributeError):
        fields = json.loads(reply)
        texts = (fields.get(key) for key in ("message", "commit_message", "subject", "title", "body"))
        return "\n\n".join(text for text in texts if isinstance(text, str))
    return reply


def _unquoted(text: str) -> str:
    text = text.strip()
    for opener, closer in _PAIRS.items():
        inner = text[len(opener) : -len(closer)]
        if text.startswith(opener) and text.endswith(closer) and inner and closer not in inner:
            return _unquoted(inner)
    return text
