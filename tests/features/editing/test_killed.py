"""A real SIGKILL in the middle of writing 400 files."""

import os
import signal

import msgspec
import pytest

from stoker.edits.writing import Change, Proposal
from stoker.storage.edits import EditStore

# Python loads this at its start. It only chooses the moment.
KILLER = """
import itertools, os, signal, sys
seen = itertools.count(1)
def watch(event, arguments):
    if event == {event!r} and ".stoker-" in str(arguments[0]) and next(seen) == {number}:
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(watch)
"""
NAMES = [f"f{number:03}.txt" for number in range(400)]


@pytest.fixture
def killed(stoker, env, tmp_path):
    def run(event, number, *arguments):
        (tmp_path / "sitecustomize.py").write_text(KILLER.format(event=event, number=number))
        env.update(PYTHONPATH=str(tmp_path), PYTHONDONTWRITEBYTECODE="1")
        assert stoker(*arguments).status == -signal.SIGKILL
        del env["PYTHONPATH"]

    return run


@pytest.fixture
def waiting(project, home):
    """The edit `big` changes them all, and makes one more."""
    changes = [Change(path="new/deep/a.txt", before=None, after="new\n")]
    for name in NAMES:
        project.save(name, "old\n")
        changes.append(Change(path=name, before="old\n", after="new\n"))
    EditStore(home, project.root, print).propose("big", msgspec.msgpack.encode(Proposal(label="Big", changes=changes)))


def contents(project):
    return {path.name: path.is_file() and path.read_text() for path in project.root.rglob("*")}


@pytest.mark.parametrize("event", ["open", "os.rename"], ids=["staging", "renaming"])
def test_the_next_command_rolls_back_and_the_edit_still_waits(project, stoker, waiting, killed, event):
    killed(event, 34, "edit", "--accept", "big")
    assert any(name.startswith(".stoker-") for name in contents(project))
    assert "rolled back" in stoker("search", "old").err
    assert contents(project) == dict.fromkeys(NAMES, "old\n")
    again = stoker("edit", "--accept", "big")
    assert (again.status, "rolled back" in again.err) == (0, False)
    assert set(contents(project).values()) == {"new\n", False}


def test_a_killed_undo_is_done_again(project, stoker, waiting, killed):
    stoker("edit", "--accept", "big")
    killed("os.rename", 34, "undo")
    assert not (project.root / "new/deep/a.txt").exists()
    assert stoker("undo").status == 0
    assert {name: text for name, text in contents(project).items() if text} == dict.fromkeys(NAMES, "old\n")


def test_later_work_stays_even_if_the_rollback_is_killed_too(project, stoker, connect, waiting, killed):
    os.link(project.root / NAMES[3], twin := project.root.parent / "twin")
    killed("os.rename", 34, "edit", "--accept", "big")
    assert [contents(project)[name] for name in (NAMES[0], NAMES[-1])] == ["new\n", "old\n"]
    mine = {NAMES[0]: "new\nmine\n", NAMES[-1]: "mine\n"}
    for name, text in mine.items():
        project.save(name, text)
    (project.root / NAMES[1]).unlink()
    killed("os.rename", 5, "undo", "--list")
    editor = connect()
    editor.call("ACTION:OPEN_DOCUMENT", path=NAMES[20], content="new\ntyping")
    assert f"{NAMES[0]} has changed since" in " ".join(editor.call("DIALOG:LIST")["notices"])
    assert contents(project) == dict.fromkeys(NAMES[2:], "old\n") | mine | {NAMES[20]: "new\n"}
    assert (twin.read_text(), twin.stat().st_nlink) == ("old\n", 2)
