"""Following the frames of a stack trace, or a compiler's errors, to a project's files."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

_FRAME = re.compile(
    r"""File\ "(?P<quoted>[^"\n]{1,400})",\ line\ (?P<python>\d{1,9})
      | at\ (?:[\w.@-]*/)*(?P<method>[\w.$<>]{1,400})\((?P<file>[\w$]{1,200}\.(?:java|kt)):(?P<java>\d{1,9})\)
      | (?<![^\s("'@=\[])(?P<path>[^\s("'@=\[]{1,400}\.[A-Za-z]{1,5})
        (?:\?[\w=&.]{0,80})?(?::line\ |:行号\ |:\[?|\()(?P<line>\d{1,9})""",
    re.VERBOSE,
)
_LIBRARY = re.compile(r"(?i)/(site-packages|dist-packages|node_modules|lib/python[\d.]+|pkg/mod|go/src|\.cargo)/")


class StackFrame(NamedTuple):
    path: str
    line: int
    """Counted from 1."""


def project_frames(trace: str, files: Iterable[str]) -> list[StackFrame]:
    """The innermost first. The trace may come from another machine, so a path is matched by its end."""
    by_name = defaultdict(list)
    for file in files:
        by_name[file.rpartition("/")[2].lower()].append(file)
    frames = []
    causes = reversed(re.split(r"(?m)^[ \t]*Caused by:", trace))  # Java's root cause stands last
    for found in (found for cause in causes for found in _FRAME.finditer(cause)):
        written = (found["quoted"] or found["path"] or "").replace("\\", "/")
        if found["method"]:
            written = "/".join([*found["method"].split(".")[:-2], found["file"]])
        ranked = sorted(
            by_name[written.rpartition("/")[2].lower()], key=lambda file: (-_shared(file, written), len(file))
        )
        if ranked and _is_same(ranked[0], written, is_java=bool(found["method"])):
            frames.append(StackFrame(ranked[0], int(found["python"] or found["java"] or found["line"])))
    return list(dict.fromkeys(reversed(frames) if "most recent call last" in trace else frames))


def _is_same(file: str, written: str, *, is_java: bool) -> bool:
    shared, lengths = _shared(file, written), (file.count("/") + 1, written.lstrip("./").count("/") + 1)
    if is_java:
        return shared >= min(lengths)
    return shared >= 2 if _LIBRARY.search(written) else shared >= min(2, *lengths)


def _shared(file: str, written: str) -> int:
    """How many of their last segments are equal."""
    pairs = list(zip(reversed(file.lower().split("/")), reversed(written.lower().split("/")), strict=False))
    return next((at for at, (ours, theirs) in enumerate(pairs) if ours != theirs), len(pairs))
