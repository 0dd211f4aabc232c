"""An answer that is empty, or that the server broke off, is a failure."""

import pytest

COMMANDS = [
    ("ask", "Why?", "a.py"),
    ("explain", "a.py"),
    ("debug", "It fails", "--at", "a.py"),
    ("edit", "a.py", "Rename x", "--category", "edit", "--yes"),
    ("agent", "Rename x"),
    ("commit",),
    ("review", "a.py"),
]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
@pytest.mark.parametrize(("text", "finish", "cause"), [(" \n", "stop", "empty answer"), ("It is", "abort", "aborted")])
def test_each_command_fails_and_says_why(stoker, project, repository, model, command, text, finish, cause):
    project.save("a.py", "x = 1\n")
    repository("add", "a.py")
    for _ in range(2):
        model.says(text, finish=finish)
    ran = stoker(*command)
    assert ran.status != 0
    assert cause in ran.err + ran.out
    assert (project.root / "a.py").read_text() == "x = 1\n"


@pytest.mark.parametrize(
    ("text", "finish", "cause"),
    [
        ("It is", "error", "aborted the answer (error)"),
        ("It is", "insufficient_system_resource", "aborted"),
        ("It is", "content_filter", "content filter"),
        ("It is", "sensitive", "content filter"),
        ("It is", None, "ended early"),
        ("<think>Hmm.</think>", "stop", "empty answer"),
        ("<think>Hmm", "length", "Raise max_reply_tokens"),
    ],
)
def test_the_cause_is_one_line(stoker, model, text, finish, cause):
    model.says(text, finish=finish)
    assert cause in stoker("ask", "Why?").complaint


def test_a_completion_may_be_empty(stoker, project, model):
    project.save("a.py", "x = \n")
    model.says("")
    assert stoker("complete", "a.py:1:5").status == 0
    assert "messages" in model.requests[0].body


def test_a_short_job_gets_more_room_when_reasoning_took_it_all(connect, model):
    client = connect()
    client.call("TALK:ASK", {"inputText": "Why?"}, sessionId="s")
    model.says("<think>Hmm", finish="length")
    model.says("And then?")
    assert client.call("TALK:PREDICT", sessionId="s")["question"] == "And then?"
    assert model.requests[2].body["max_tokens"] > model.requests[1].body["max_tokens"]
