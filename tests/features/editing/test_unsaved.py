"""No write goes under the unsaved text of any client of the daemon."""

from contextlib import closing

import pytest

from kit.agent import calls, results
from kit.lsp_client import LspClient

SAVED = "def one():\n    return 1\n"


@pytest.fixture
def file(project, daemon):
    return project.save("app/a.py", SAVED)


def test_an_agent_a_batch_an_edit_and_undo_wait_for_the_save(project, model, file, connect, stoker):
    tests = project.save("tests/test_a.py", "def test_old():\n    assert 1\n")
    editor = connect()
    editor.call("ACTION:INIT", {"projectPath": str(file.parent)})  # it knows the files by other names
    editor.call("ACTION:OPEN_DOCUMENT", path="a.py", content=f"{SAVED}mine = 1\n")
    editor.call("ACTION:OPEN_DOCUMENT", path=str(tests), content="mine = 1\n")
    calls(model, "Edit", path="app/a.py", old_text="1", new_text="2")
    stoker("agent", "Change it", "--allow", "Edit")
    assert "app/a.py has unsaved changes" in results(model)[0]

    model.otherwise = "- a case\n\n```python\ndef test_it():\n    assert one() == 1\n```"
    assert "unsaved changes" in stoker("test", "batch", "app", "--on-clash", "merge").out
    assert "test_it" not in tests.read_text()

    model.says("```\ndef one():\n    return 2\n```")
    offer = stoker("edit", "app/a.py::one", "Change it", "--json").json
    assert "unsaved changes" in stoker("edit", "--accept", offer["editId"]).complaint
    assert (file.read_text(), editor.call("DIALOG:LIST")["edits"]) == (SAVED, [])
    file.write_text(f"{SAVED}mine = 1\n")
    assert stoker("edit", "--accept", offer["editId"]).status == 0
    edited = "def one():\n    return 2\nmine = 1\n"
    assert file.read_text() == edited
    editor.call("ACTION:OPEN_DOCUMENT", path="a.py", content=f"{edited}more = 1\n")
    assert ("unsaved changes" in stoker("undo").complaint, file.read_text()) == (True, edited)


def test_text_that_is_typed_while_an_approval_waits_or_sent_along_counts(model, file, connect):
    editor, terminal = connect(), connect()
    calls(model, "Edit", path="app/a.py", old_text="1", new_text="2")
    run = terminal.send("AGENT:RUN", {"inputText": "Go", "interactive": True})
    while "approval" not in (frame := terminal.next_frame(run)["data"]):
        pass
    editor.call("ACTION:OPEN_DOCUMENT", path="app/a.py", content="mine = 1\n")
    terminal.call("AGENT:APPROVE", {"approvalId": frame["approval"]["approvalId"], "answer": "once"})
    terminal.finish(run)
    editor.call("ACTION:CLOSE_DOCUMENT", path="app/a.py")
    calls(model, "Edit", path="app/a.py", old_text="1", new_text="2")
    editor.call("AGENT:RUN", {"inputText": "Go", "allow": ["Edit"]}, path="app/a.py", content="mine = 1\n")
    assert file.read_text() == SAVED


def test_a_buffer_that_only_lags_holds_nothing_up(model, file, connect, stoker):
    editor = connect()
    editor.call("ACTION:OPEN_DOCUMENT", path="app/a.py", content=SAVED.replace("\n", "\r\n"))
    file.write_text(SAVED.replace("1", "2"))
    for number in (2, 3):
        calls(model, "Edit", path="app/a.py", old_text=str(number), new_text=str(number + 1))
    stoker("agent", "Change it", "--allow", "Edit")
    assert file.read_text() == SAVED.replace("1", "4")


def test_a_language_client_that_only_types_is_heard(project, env, model, file, stoker):
    with closing(LspClient(project.root, env)) as editor:
        uri, at = editor.initialize().open("app/a.py", SAVED + "x = ‸")
        file.write_text(SAVED + "x = ")
        editor.suggest(uri, at["end"])
        editor.replace(uri, "x = ", "mine = 1\n")
        calls(model, "Edit", path="app/a.py", old_text="1", new_text="2")
        stoker("agent", "Change it", "--allow", "Edit")
        assert file.read_text() == SAVED + "x = "
