"""Input past a limit is refused in one line, by a process that has no room to read it all."""

import subprocess

import pytest

from kit.stoker import PROGRAM, Ran

MEMORY_KB = 1_000_000


@pytest.mark.parametrize(
    "command",
    [
        "ask Why huge.py",
        "ask Why < huge.py",
        "outline huge.py",
        "complete huge.py:1:1",
        "review - < huge.py",
        "history import huge.py",
        "sql schema --source huge.sql",
        "test a.py --cases huge.py",
        "prompt stats huge.py",
    ],
)
def test_a_file_of_three_gigabytes(project, env, model, command):
    project.save("a.py", "def a(): ...\n")
    for name in ("huge.py", "huge.sql"):
        with project.save(name, "x = 1\n" * 2000).open("ab") as file:
            file.truncate(3 * 2**30)
    line = f'ulimit -d {MEMORY_KB}; exec "$@" {command}'
    done = subprocess.run(["sh", "-c", line, "sh", *PROGRAM], cwd=project.root, env=env, capture_output=True, text=True)
    assert " MB" in Ran(done.returncode, done.stdout, done.stderr).complaint
