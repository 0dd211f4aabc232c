"""Lines that match a pattern. It is a program of its own, since a regular expression can run for ever."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from stoker.base.errors import StokerError
from stoker.base.textfile import read_text

_LONGEST_LINE = 300


def _matches(pattern: re.Pattern[str], files: list[str]) -> Iterator[str]:
    for name in files:
        with suppress(StokerError):  # binary, too large or gone
            for number, line in enumerate(read_text(Path(name)).text.split("\n"), 1):
                if found := pattern.search(line):
                    start = max(0, found.start() - _LONGEST_LINE // 2) if len(line) > _LONGEST_LINE else 0
                    yield f"{name}:{number}:{'…' if start else ''}{line[start : start + _LONGEST_LINE]}"


if __name__ == "__main__":
    query = json.load(sys.stdin)
    json.dump(list(islice(_matches(re.compile(query["pattern"]), query["files"]), query["most"])), sys.stdout)
