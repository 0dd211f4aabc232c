import pytest

from kit.model_server import PATIENCE, Gate
from kit.outcomes import outcomes
from kit.outside import eventually


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 22), ("utf-16", 18), ("utf-32", 17)])
def test_ghost_text_fits_after_chinese_and_emoji(model, launch, encoding, column):
    editor = launch().initialize(encoding=encoding)
    uri, _ = editor.open("a.py", '\ufeff# \f\r\ns = "中😀" + X)\r\n')
    cursor = editor.replace(uri, "X", "print(")
    model.says("name)")
    [item] = editor.suggest(uri, cursor)
    assert item["range"]["start"] == {"line": 1, "character": column}
    assert '"中😀" + print(' in model.requests[0].prompt
    editor.change(uri, item["range"], item["insertText"])
    assert editor.texts[uri] == '\ufeff# \f\r\ns = "中😀" + print(name)\r\n'
    assert "completionProvider" not in editor.capabilities


def test_an_editor_without_ghost_text_gets_the_suggestion_in_its_menu(model, launch):
    editor = launch().initialize({})
    assert editor.capabilities["completionProvider"]
    uri, at = editor.open("a.py", "总价 = 1\nx = 总‸\n")
    model.says("价 + 1")
    [item] = editor.call("textDocument/completion", {"textDocument": {"uri": uri}, "position": at["end"]})["items"]
    assert item["label"] == item["filterText"] == "总价 + 1"
    editor.change(uri, item["textEdit"]["range"], item["textEdit"]["newText"])
    assert editor.texts[uri] == "总价 = 1\nx = 总价 + 1\n"


def test_ghost_text_goes_on_from_the_item_chosen_in_a_menu(model, editor):
    uri, word = editor.open("a.py", "x = ‸pri‸\n")
    model.says("(1)")
    [item] = editor.suggest(uri, word["end"], selectedCompletionInfo={"range": word, "text": "print"})
    assert (item["insertText"], item["range"]) == ("print(1)", word)


def test_what_was_shown_and_taken_is_recorded_once(model, daemon, stoker, editor, home):
    stoker("index")  # what is left of a suggestion holds only while the index stays the same
    uri, at = editor.open("a.py", "x = ‸\ny = \n")
    model.says("first + second")
    [item] = editor.suggest(uri, at["end"])
    editor.change(uri, item["range"], item["insertText"])
    editor.run(item["command"])
    eventually(lambda: outcomes(home) == [("accepted", 14), ("shown", 14)])
    model.next_request(), model.next_request()  # accepting fetches the next

    model.says("third + fourth")
    editor.suggest(uri, editor.replace(uri, "y = ", "y = "))
    typed = editor.replace(uri, "y = ", "y = t")
    editor.change(uri, {"start": typed, "end": typed}, "hird")
    [rest] = editor.suggest(uri, editor.position(uri, len(editor.texts[uri]) - 1))
    assert rest["insertText"] == " + fourth"
    editor.close()
    assert outcomes(home) == [("accepted", 4), ("accepted", 14), ("shown", 14), ("shown", 14)]


def test_cancelling_reaches_the_model_and_a_late_suggestion_is_dropped(model, editor):
    uri, at = editor.open("a.py", "x = ‸\n")
    params = {"textDocument": {"uri": uri}, "position": at["end"], "context": {"triggerKind": 1}}
    model.says(Gate())
    request = editor.send("textDocument/inlineCompletion", params)
    held = model.next_request()
    editor.notify("$/cancelRequest", {"id": request})
    assert editor.response(request)["error"]["code"] == -32800
    assert held.hung_up.wait(PATIENCE)

    model.says(gate := Gate(), "1")
    request = editor.send("textDocument/inlineCompletion", params)
    model.next_request()
    editor.replace(uri, "x", "longer")
    editor.actions(uri, at)  # the change has arrived
    gate.set()
    assert editor.response(request)["result"]["items"] == []


def test_the_status_says_why_there_is_no_suggestion_and_a_failure_interrupts_once(model, launch):
    editor = launch().initialize(initializationOptions={"extras": ["status"]})

    def status_for(name, text):
        uri, at = editor.open(name, text)
        assert editor.suggest(uri, at["end"]) == []
        return editor.heard["stoker/status"][-1]

    assert ".env is ignored" in status_for(".env", "KEY=‸")["message"]
    assert "over the limit" in status_for("huge.py", "‸" + "#\n" * 3_000_000)["message"]
    assert (model.requests, editor.messages) == ([], [])
    for name in ("a.py", "untitled:Untitled-1"):
        model.refuses(401, {"error": {"message": "bad key"}})
        status = status_for(name, "x = ‸")
    assert (status["state"], editor.messages) == ("failed", [status["message"]])
