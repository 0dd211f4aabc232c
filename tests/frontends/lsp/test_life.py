import subprocess
import sys

from kit.model_server import PATIENCE


def test_each_folder_is_its_own_project(model, launch, project):
    project.write("""
        //- one/.stokerignore
        *.py
        //- two/prices.py
        def price_in_two(): ...
    """)
    one, two = ({"uri": (project.root / name).as_uri(), "name": name} for name in ("one", "two"))
    editor = launch().initialize(workspaceFolders=[one])
    editor.notify("workspace/didChangeWorkspaceFolders", {"event": {"added": [two], "removed": []}})
    ignored, at = editor.open("one/a.py", "import prices\nprices.‸")
    served, _ = editor.open("two/a.py", "import prices\nprices.")
    model.says("price_in_two()")
    assert editor.suggest(ignored, at["end"]) == []
    assert editor.suggest(served, at["end"])[0]["insertText"] == "price_in_two()"
    assert len(model.requests) == 1


def test_unsaved_text_outlasts_the_daemon_and_the_daemon_outlasts_the_editor(model, daemon, launch):
    editor = launch().initialize()
    uri, at = editor.open("a.py", "unsaved = 1\nx = ‸")
    assert editor.suggest(uri, at["end"])
    daemon.kill()
    assert editor.suggest(uri, at["end"]), editor.messages
    assert "unsaved = 1" in model.requests[-1].prompt
    second = daemon.process
    assert editor.close() == 1
    assert second.is_running()


def test_it_exits_when_its_editor_dies_and_leaves_stdin_open(launch):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as parent:
        editor = launch().initialize(processId=parent.pid)
        parent.kill()
    assert editor.process.wait(PATIENCE) == 1


def test_bad_messages_are_answered_and_it_goes_on_to_a_clean_exit(launch):
    editor = launch()

    def code_for(method, params):
        return editor.response(editor.send(method, params))["error"]["code"]

    assert code_for("textDocument/codeLens", {}) == -32002
    editor.initialize(initializationOptions={"lenses": ["explian"]})
    assert "explian" in editor.messages[0]
    editor.write(b"{not json")
    assert editor.response(None)["error"]["code"] == -32700
    assert code_for("textDocument/inlineCompletion", {"position": 3}) == -32602
    assert code_for("workspace/executeCommand", {"command": "stoker.explain", "arguments": [7]}) == -32602
    assert code_for("no/such", {}) == -32601
    assert editor.suggest("file:///never/opened.py", {"line": 9, "character": 9}) == []
    assert editor.call("shutdown", None) is None
    editor.notify("exit", None)
    assert editor.process.wait(PATIENCE) == 0
