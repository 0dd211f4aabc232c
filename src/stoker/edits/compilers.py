"""A second opinion on syntax, from the language's own compiler.

It only parses a copy of the text, in an empty folder. A program inside the project is never used, such as one in
`node_modules` or a virtualenv: the repository or a model may have put anything there.
"""

import asyncio
import glob
import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from stoker.base import process
from stoker.base.errors import StokerError
from stoker.base.textfile import text_or_empty
from stoker.code import Parsed
from stoker.code.language import Compiler

_SECONDS = 20
# Not the others: some load code, such as NODE_OPTIONS and CLASSPATH.
_VARIABLES = ("HOME", "USERPROFILE", "SYSTEMROOT", "JAVA_HOME", "RUSTUP_HOME", "PYENV_VERSION")
_ERROR_LINE = re.compile(r"(?:Source\.\w+|stdin[>\]]|input>)[:(](\d+)")
_ERROR_MESSAGE = re.compile(r"(?m)(?:^SyntaxError|\berror(?: TS\d+)?|input>:\d+:\d+): (.+)")


class InstalledCompiler(NamedTuple):
    version: tuple[int, ...]
    program: str
    compiler: Compiler
    env: dict[str, str]

    async def error_in(self, parsed: Parsed) -> str | None:
        """Empty if the text is valid, and None if the compiler itself failed."""
        errors = []
        with tempfile.TemporaryDirectory(prefix="stoker-") as folder, suppress(StokerError, OSError):
            file = Path(folder, f"Source{parsed.language.extensions[0]}")
            file.write_bytes(parsed.source)
            for arguments in self.compiler.arguments:
                command = [self.program, *(file.name if one == "{}" else one for one in arguments)]
                done = await process.run(command, seconds=_SECONDS, cwd=file.parent, env=self.env, stdin=parsed.source)
                if done.status == 0:
                    return ""
                output = process.output_text(done.stderr + done.stdout)
                if (line := _ERROR_LINE.search(output)) and (message := _ERROR_MESSAGE.search(output)):
                    errors.append(f"{message[1].strip().rstrip('.')[:200]} (line {line[1]})")
        return next(iter(errors), None)

    def is_new_enough(self, root: Path) -> bool | None:
        """For the version of the language that the project declares. None if it declares none."""
        declared: list[tuple[int, ...]] = []
        for name, pattern in self.compiler.declared_in.items():
            declared += map(_version_in, re.findall(pattern, text_or_empty(root / name)))
        return self.version >= max(declared) if declared else None


async def newest_compiler(parsed: Parsed, root: Path, env: Mapping[str, str]) -> InstalledCompiler | None:
    compiler = parsed.language.compiler(parsed.text)
    if compiler is None:
        return None

    def is_outside(path: str) -> bool:
        return Path(path).is_absolute() and not Path(path).resolve().is_relative_to(root.resolve())

    folders = list(filter(is_outside, env.get("PATH", "").split(os.pathsep)))
    clean = {key: env[key] for key in _VARIABLES if key in env} | {"PATH": os.pathsep.join(folders)}
    for pattern in compiler.installs:
        expanded = re.sub(r"\$(\w+)", lambda found: glob.escape(env.get(found[1], found[0])), pattern)
        folders += filter(is_outside, glob.glob(expanded))  # noqa: PTH207
    found = (shutil.which(one, path=folder) for folder in folders for one in compiler.names)
    programs = {Path(program).resolve(): program for program in found if program and is_outside(program)}

    async def installed(program: str) -> InstalledCompiler | None:
        if not compiler.version_flag:
            return InstalledCompiler((), program, compiler, clean)
        with tempfile.TemporaryDirectory(prefix="stoker-") as folder, suppress(StokerError, OSError):
            done = await process.run([program, compiler.version_flag], seconds=_SECONDS, cwd=Path(folder), env=clean)
            if done.status == 0:
                return InstalledCompiler(
                    _version_in(process.output_text(done.stdout + done.stderr)), program, compiler, clean
                )
        return None

    working = filter(None, await asyncio.gather(*map(installed, programs.values())))
    return max(working, key=lambda one: one.version, default=None)


def _version_in(text: str) -> tuple[int, ...]:
    found = re.search(r"\d+(?:\.\d+)?", text)
    return tuple(map(int, found[0].split("."))) if found else ()
