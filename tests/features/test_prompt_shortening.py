"""The model pass of PROMPT:COMPRESS."""

import pytest

from kit.model_server import PATIENCE, Gate

TEXT = f"# Keep\n\nAs it is.\n\n# Style\n\n{'Name things well. ' * 30}\n\n# Tests\n\n{'Test behaviour. ' * 20}"
RULES_ONLY = {"source": {"content": TEXT}, "target": 200, "preserve": ["Keep"]}
WITH_MODEL = RULES_ONLY | {"useModel": True}


def test_the_model_rewords_each_long_section_that_is_not_preserved(model, connect):
    model.says("<think>Hm.</think>Good names.")
    model.says("```\nGood tests.\n```")
    result = connect().call("PROMPT:COMPRESS", RULES_ONLY | {"model": "other"})
    assert result["text"] == "# Keep\n\nAs it is.\n\n# Style\n\nGood names.\n\n# Tests\n\nGood tests."
    assert result["rewritten"] == ["Style", "Tests"]
    assert [request.body["model"] for request in model.requests] == ["other", "other"]
    assert not any("As it is." in request.prompt for request in model.requests)


def test_a_dry_run_shows_every_call_and_makes_none(project, model, stoker):
    project.save("system.md", TEXT)
    arguments = ("prompt", "compress", "system.md", "--chars", 200, "--json")
    preview = stoker(*arguments, "--dry-run").json
    assert model.requests == []
    stoker(*arguments, "--use-model")
    assert [message["content"] for message in preview["messages"]] == [request.prompt for request in model.requests]
    assert len(model.requests) == 2


@pytest.mark.parametrize("trouble", ["refusal", "cut off"])
def test_the_rules_stand_in(model, connect, trouble):
    for _ in range(2):
        if trouble == "refusal":
            model.refuses(401, {"error": {"message": "bad key"}})
        else:
            model.says("Name th", finish="length")
    client = connect()
    result = client.call("PROMPT:COMPRESS", WITH_MODEL)
    assert result["text"] == client.call("PROMPT:COMPRESS", RULES_ONLY)["text"]
    assert result["notices"][0].startswith("The rules stood in for the model.")


def test_no_model_is_called_unless_it_is_wanted_and_needed(model, connect):
    client = connect()
    assert client.call("PROMPT:COMPRESS", RULES_ONLY)["shortened"] == ["Style", "Tests"]
    assert client.call("PROMPT:COMPRESS", WITH_MODEL | {"target": 5000})["text"] == TEXT
    assert client.attempt("PROMPT:COMPRESS", WITH_MODEL | {"target": 5})["code"] == 400
    assert model.requests == []


def test_an_abort_reaches_the_model(model, connect):
    model.says("Good", Gate())
    client = connect()
    running = client.send("PROMPT:COMPRESS", WITH_MODEL)
    request = model.next_request()
    client.call("ACTION:ABORT", {"requestId": running})
    assert client.finish(running)["code"] == 499 and request.hung_up.wait(PATIENCE)
