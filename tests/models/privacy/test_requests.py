"""Secrets through the real commands: none reaches the server, and no mask reaches a file."""

import json
import re

import pytest

from kit.agent import calls
from kit.fake_secrets import KEY_LINES, PASSWORD, PRIVATE_KEY, TOKEN
from kit.project import typed
from stoker.models.privacy.masks import Masks

MASK = "MASKED_SECRET_1"
SETTINGS = f"# 订单数据库的连接设置\ndb:\n  password: {PASSWORD}\n  port: 3306\n"


def sent(model):
    return json.dumps([request.body for request in model.requests])


def test_a_dry_run_shows_the_masked_prompt_that_another_process_then_sends(stoker, project, model):
    project.save("app.yml", SETTINGS)
    question = ("ask", f"Is {TOKEN} needed?", "app.yml")
    shown = stoker(*question, "--dry-run", "--json").json
    model.says("Keep MASK", "ED_SEC", "RET_", "1", " private.")
    answered = stoker(*question)
    assert shown["messages"] == model.requests[0].body["messages"]
    assert f"password: {MASK}\n" in shown["prompt"]
    assert PASSWORD not in sent(model)
    assert TOKEN not in sent(model)
    assert answered.out == f"Keep {PASSWORD} private.\n"


def test_a_later_turn_starts_as_the_earlier_did_and_hides_what_an_answer_quoted(connect, project, model):
    project.save("app.yml", SETTINGS)
    client = connect()
    model.says(f"<think>{MASK}?</think>It is {MASK}")
    first = client.call("TALK:ASK", {"inputText": "Which password?"}, sessionId="s", path="app.yml")
    assert (first["reasonText"], first["text"]) == (f"{PASSWORD}?", f"It is {PASSWORD}")
    client.call("TALK:ASK", {"inputText": f"And {TOKEN}?", "search": False}, sessionId="s")
    earlier, later = model.requests[0].body["messages"], model.requests[-1].body["messages"]
    assert later[: len(earlier)] == earlier
    client.call("TALK:ASK", {"inputText": f"Is {PASSWORD} strong?", "search": False}, sessionId="other")
    assert PASSWORD not in sent(model)


@pytest.mark.parametrize("secret", [PASSWORD, "tiger", "correct horse battery", "芝麻开门"])
def test_a_quoted_secret_stays_masked_after_a_restart_and_is_not_stored_again(stoker, project, home, model, secret):
    project.save("app.yml", SETTINGS.replace(PASSWORD, secret))
    model.says("The database takes ", MASK, ", I see.")
    assert secret in stoker("ask", "Which db password?", "--search").out
    (project.root / "app.yml").unlink()
    stoker("ask", "--continue", "--no-search", "Is it strong?")
    assert f"The database takes {MASK}, I see." in model.requests[-1].prompt
    assert not [request for request in model.requests if secret in request.prompt]
    assert not [file for file in home.glob("quotes.*") if secret.encode() in file.read_bytes()]


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("gbk", "\n")])
def test_an_edit_of_a_masked_region_keeps_the_secret(stoker, project, model, encoding, newline):
    file = project.root / "app.yml"
    file.write_bytes(SETTINGS.replace("\n", newline).encode(encoding))
    model.says("```yaml\n# 订单数据库的连接设置\ndb:\n  password: MASKED_", "SECRET_1\n  port: 5432\n```")
    assert stoker("edit", "app.yml:1-4", "Use port 5432", "--category", "edit", "--yes").status == 0
    assert file.read_bytes() == SETTINGS.replace("3306", "5432").replace("\n", newline).encode(encoding)
    assert PASSWORD not in sent(model)


def test_a_mask_that_was_made_up_or_cut_off_is_not_passed_on(connect, project, model):
    project.save("app.yml", SETTINGS)
    client = connect()
    model.says("MASKED_SECRET_7, masked\\_secret\\_1, MASKED_SEC", finish="length")
    answer = client.call("TALK:ASK", {"inputText": "Add one"}, path="app.yml")
    assert answer["text"] == f"CHANGE_ME, {PASSWORD}, "
    assert any("made up" in notice for notice in answer["notices"])


def test_completion_masks_both_sides_and_keeps_away_from_a_secret(connect, model):
    client = connect(STOKER_FIM_FORMAT="qwen")
    text = f'PASSWORD = "{PASSWORD}"\nlogin(‸)\nTOKEN = "{TOKEN}"'
    shown = client.call("CODE:COMPLETE", {"dryRun": True}, **typed("a.py", text))
    number = re.search(r'PASSWORD = "MASKED_SECRET_(\d)"', shown["prompt"])[1]
    model.says('"MASKED_SEC', f'RET_{number}"')
    assert client.call("CODE:COMPLETE", **typed("a.py", text))["text"] == f'"{PASSWORD}"'
    assert model.requests[0].prompt == shown["prompt"]
    assert re.search(r'TOKEN = "MASKED_SECRET_\d"<\|fim_middle\|>$', shown["prompt"])
    model.says('"MASKED_SECRET_9"')
    assert client.call("CODE:COMPLETE", **typed("b.py", text))["text"] == ""

    line, other = "db.password=", PASSWORD[::-1]
    for cursor in range(len("db.pas"), len(line + other)):
        split = (line + other)[:cursor] + "‸" + (line + other)[cursor:]
        assert "secret" in client.call("CODE:COMPLETE", **typed("a.properties", split))["reason"]
    assert len(model.requests) == 2


@pytest.mark.parametrize("form", ["native", "text"])
def test_the_agent_reads_masks_and_its_edits_keep_the_secrets(connect, project, model, form):
    text = f"db:\n  password: {PASSWORD}\\x\n  port: 3306\nkey: |\n{PRIVATE_KEY}\n"
    file, masked = project.save("app.yml", text), Masks([text]).hide(text)
    edit = {"path": "app.yml", "old_text": masked, "new_text": masked.replace("3306", "5432")}
    for name, arguments in [("Read", {"path": "app.yml"}), ("Edit", edit)]:
        if form == "native":
            calls(model, name, **arguments)
        else:
            model.says(*json.dumps({"name": name, "arguments": arguments}))
    client = connect(STOKER_CONTEXT_WINDOW="32000", STOKER_AGENT_TOOL_CALLS=form)
    assert client.call("AGENT:RUN", {"inputText": "Use 5432.", "allow": ["Edit"]})["stopReason"] == "done"
    assert file.read_text() == text.replace("3306", "5432")
    assert not [secret for secret in (PASSWORD, *KEY_LINES) if secret in sent(model)]


def test_embeddings_are_masked(stoker, project, model, env):
    project.save("app.yml", SETTINGS)
    embedded = []

    def embed(body):
        embedded.extend(body["input"])
        return {"data": [{"embedding": [1.0, 0.0]} for _ in body["input"]]}

    model.pages["/v1/embeddings"] = embed
    env["STOKER_EMBEDDING_MODEL"] = "scripted"
    assert stoker("index").status == 0
    assert f"password: {MASK}" in "".join(embedded)
    assert PASSWORD not in "".join(embedded)


def test_only_the_user_can_turn_masking_off(stoker, project, model, env):
    project.save("app.yml", SETTINGS)
    project.save(".stoker/config.toml", "[network]\nmask_secrets = false\n")
    assert PASSWORD not in stoker("ask", "Why?", "app.yml", "--dry-run").out
    env["STOKER_NETWORK_MASK_SECRETS"] = "false"
    assert PASSWORD in stoker("ask", "Why?", "app.yml", "--dry-run").out
