"""The one policy on which files Stoker leaves alone: .gitignore, .stokerignore and built-in patterns."""

import codecs
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from stoker.base.errors import Forbidden, StokerError
from stoker.base.textfile import BinaryFile, decode, read_text

IGNORE_FILES = (".gitignore", ".stokerignore")
"""Within a folder, the later file wins."""

SECRETS = "the built-in list of secret files"

# No ignore file lifts these: it comes with a clone, and the secrets are the user's.
_SECRET_NAME = re.compile(
    r"""\#? ( \.env([._-](?!(example|sample|template|dist)$).*)?
            | .*\.(env|pem|key|p8|p12|pfx|jks|keystore|ppk|kdbx|tfstate)
            | id_(rsa|dsa|ecdsa|ed25519)(?!.*\.(py|go|java|c|h|js|ts|rs)$).* | credentials(\.json)? | _netrc
            | \.(envrc|netrc|npmrc|pypirc|pgpass|my\.cnf|dockercfg|htpasswd|git-credentials|ssh|aws|gnupg) )
        ( [~\#] | \.(bak|backup|old|orig|save) )?  # a backup holds the same secret
    """,
    re.IGNORECASE | re.VERBOSE,
)
_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_TOOL_FOLDERS = (
    *(".git", ".hg/", ".svn/", ".idea/", ".gradle/", ".stoker/", "node_modules/", "__pycache__/"),
    *(".venv/", ".tox/", ".mypy_cache/", ".pytest_cache/", ".ruff_cache/", "site-packages/"),
)


class _Rules(NamedTuple):
    """The patterns of one ignore file."""

    source: str
    patterns: tuple[tuple[re.Pattern[str], bool], ...]
    any_pattern: re.Pattern[str]

    def verdict(self, path: str) -> bool | None:
        """Whether the last pattern that matches ignores the path; None if none matches."""
        if not self.any_pattern.search(path):
            return None
        return next(ignores for pattern, ignores in reversed(self.patterns) if pattern.search(path))


class _Layer(NamedTuple):
    rules: _Rules
    folder: str  # absolute, with `/` and a final one


class IgnorePolicy:
    def __init__(self, root: Path) -> None:
        self.root = root

    def reason(self, path: Path) -> str | None:
        """What makes an absolute path ignored, if anything does. A link is judged by its target too."""
        return self._reason(path) or (self._reason(path.resolve()) if path.resolve() != path else None)

    def walk(self) -> Iterator[tuple[str, os.stat_result | None]]:
        """Each file that counts with its status, and each folder with None, by their paths in the project.

        Links are not followed: what one leads to is either found under its own name or outside the project.
        """
        start = _as_folder(self.root)
        waiting = [(start, self._outer_layers())]
        while waiting:
            folder, layers = waiting.pop()
            try:
                entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
            except OSError:
                continue
            layers = [*layers, *_layers_in(Path(folder), (entry.name for entry in entries))]
            for entry in entries:
                with suppress(OSError):
                    is_folder = entry.is_dir(follow_symlinks=False)
                    path = f"{folder}{entry.name}{'/' * is_folder}"
                    if _SECRET_NAME.fullmatch(entry.name) and (not is_folder or entry.name[0] == "."):
                        continue
                    if _ignored_by(layers, path):
                        continue
                    if is_folder:
                        waiting.append((path, layers))
                        yield path[len(start) : -1], None
                    elif entry.is_file(follow_symlinks=False):
                        yield path[len(start) :], entry.stat()

    def _reason(self, path: Path) -> str | None:
        inside = path.is_relative_to(self.root)
        names = path.relative_to(self.root).parts if inside else path.parts
        is_folder = path.is_dir()
        judged = [name for name in names if name[0] == "."] + ([] if is_folder else [path.name])
        if any(map(_SECRET_NAME.fullmatch, judged)):
            return SECRETS
        layers, folder = self._outer_layers(), self.root
        for name in names if inside else ():
            with suppress(OSError):
                layers += _layers_in(folder, os.listdir(folder))  # noqa: PTH208
            folder /= name
            if source := _ignored_by(layers, _as_folder(folder) if is_folder or folder != path else path.as_posix()):
                return source
        return None

    def _outer_layers(self) -> list[_Layer]:
        """The built-in patterns, and those of a repository that the project is all or part of."""
        built_in = [_Layer(_compile("the built-in list of tool folders", _TOOL_FOLDERS), _as_folder(self.root))]
        above = [self.root, *self.root.parents]
        top = next((index for index, folder in enumerate(above) if (folder / ".git").exists()), None)
        if top is None:
            return built_in
        layers = [_Layer(rules, _as_folder(above[top])) for rules in _read_rules(above[top] / ".git/info/exclude")]
        for index in range(top, 0, -1):
            layers += _layers_in(above[index], IGNORE_FILES)
            if _ignored_by(layers, _as_folder(above[index - 1])):
                return built_in  # the repository disowns this project, so its rules do not apply
        return built_in + layers


def _ignored_by(layers: list[_Layer], path: str) -> str | None:
    for rules, folder in reversed(layers):
        verdict = rules.verdict(_spelled(path[len(folder) :]))
        if verdict is not None:
            return rules.source if verdict else None
    return None


def _layers_in(folder: Path, names: Iterable[str]) -> list[_Layer]:
    present = sorted((name for name in names if name[0] == "." and name.lower() in IGNORE_FILES), key=str.lower)
    return [_Layer(rules, _as_folder(folder)) for name in present for rules in _read_rules(folder / name)]


def _spelled(path: str) -> str:
    """As a pattern would have it, whatever the locale, and though macOS stores an accent apart from its letter."""
    if path.isascii():
        return path
    return unicodedata.normalize("NFC", path.encode("utf-8", "surrogateescape").decode("utf-8", "replace"))


def _read_rules(file: Path) -> list[_Rules]:
    is_ours = file.name.lower() == ".stokerignore"
    try:
        lines = unicodedata.normalize("NFC", _text_of(file)).split("\n")
    except StokerError as error:
        if is_ours and os.path.isfile(file):  # noqa: PTH113
            raise Forbidden(f"Stoker cannot tell which files to leave alone. {error}") from None
        return []
    return [_compile(file.name, tuple(_with_likely_meanings(lines) if is_ours else lines))]


def _text_of(file: Path) -> str:
    try:
        read = read_text(file)
        if not read.encoding.startswith("utf-16") or b"\0" in (start := file.read_bytes()[:2]) or start in _MARKS:
            return read.text
    except BinaryFile:
        pass
    # PowerShell's `>>` appends UTF-16 to a file that is not.
    return decode(file.read_bytes().replace(b"\0", b""), str(file)).text


def _with_likely_meanings(lines: list[str]) -> Iterator[str]:
    """To git, `./a`, `a\\b` and `a  # why` match nothing. Here that slip would send a private file to a model."""
    for line in lines:
        yield line
        meant = re.sub(r"^\./", "/", re.sub(r"\s+#.*", "", line).strip().replace("\\", "/"))
        if meant != line and not line.lstrip().startswith(("!", "#", "\\#", "\\!")):
            yield meant


@lru_cache(maxsize=512)
def _compile(source: str, lines: tuple[str, ...]) -> _Rules:
    patterns = []
    for line in lines:
        with suppress(ValueError, re.error):  # git skips a broken pattern too
            regex, ignores = GitIgnoreSpecPattern.pattern_to_regex(line)
            if isinstance(regex, str):
                # Folders are judged one at a time on the way down, so a pattern must not reach below its match.
                itself = regex.replace("(?P<ps_d>/)", "/$")
                if line.rstrip().endswith("/**") and itself.endswith("/"):
                    itself += "."  # what is in the folder, not the folder
                patterns.append((re.compile(itself), bool(ignores)))
    either = "|".join(f"(?:{pattern.pattern})" for pattern, _ in patterns) or "(?!)"
    return _Rules(source, tuple(patterns), re.compile(either))


def _as_folder(path: Path) -> str:
    return path.as_posix().rstrip("/") + "/"
