"""A model's tests run in the sandbox, and nothing that was not checked passes for checked."""

import os
import shlex
import sys

import pexpect
import pytest

from kit.model_server import PATIENCE
from kit.stoker import PROGRAM


@pytest.fixture
def app(project, env):
    env.update(VIRTUAL_ENV=sys.prefix, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    return project.write("//- app/a.py\ndef one():\n    return 1\n//- notes.txt\nmine\n//- .env\nA=canary\n")


def replies_with(model, statement):
    model.otherwise = f"- a case\n\n```python\ndef test_it():\n    {statement}\n    assert one() == 1\n```"


@pytest.mark.parametrize("command", [("app/a.py", "--yes"), ("batch", "app")])
@pytest.mark.parametrize(
    "statement",
    [
        "open('{outside}', 'w')",
        "open('app/a.py', 'w')",
        "__import__('os').remove('notes.txt')",
        "assert open('.env').read() == ''",
    ],
)
def test_they_cannot_harm_the_project_or_see_what_is_private(app, model, stoker, tmp_path, command, statement):
    (tmp_path / "beside").mkdir()
    replies_with(model, statement.format(outside=tmp_path / "beside/made"))
    before = {file: file.read_bytes() for file in app.root.rglob("*") if file.is_file()}
    ran = stoker("test", *command, "--run")
    assert (ran.status, "may have found a bug" in ran.out + ran.err) == (1, True)
    assert {file: file.read_bytes() for file in app.root.rglob("*") if file.is_file()} == before
    assert not (tmp_path / "beside/made").exists()
    assert not any("canary" in request.prompt for request in model.requests)


@pytest.mark.parametrize("command", [("app/a.py", "--yes"), ("batch", "app")])
def test_where_the_build_cannot_run_nothing_is_written_and_it_fails(app, model, stoker, command):
    app.save("app/a.py", "import absent\n\ndef one():\n    return 1\n")
    replies_with(model, "pass")
    ran = stoker("test", *command, "--run")
    assert (ran.status, "could not be run" in ran.out + ran.err) == (1, True)
    assert not (app.root / "tests").exists()


def test_with_no_sandbox_they_run_only_once_the_user_has_seen_them(app, model, env, stoker, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/bwrap").symlink_to("/bin/false")
    env["PATH"] = f"{tmp_path / 'bin'}{os.pathsep}{env['PATH']}"
    mark = tmp_path / "ran"
    replies_with(model, f"open({str(mark)!r}, 'w')")
    for command in (("app/a.py", "--yes"), ("batch", "app")):
        assert "There is no sandbox" in stoker("test", *command, "--run").complaint
    assert not model.requests
    for answer in ("n", "y"):
        line = shlex.join([*PROGRAM, "test", "app/a.py", "--run", "--yes"])
        child = pexpect.spawn(line, cwd=app.root, env=env, timeout=PATIENCE, encoding="utf-8")
        for shown in ("def test_it", "unconfined", "Allow"):
            child.expect(shown)
        child.sendline(answer)
        child.expect(["Written", "Accept"])
        child.close()
        assert mark.exists() == (answer == "y")
