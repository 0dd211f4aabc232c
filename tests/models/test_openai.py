import json
import socket

import pytest

from kit.model_server import Gate


def ask(rpc, text="hi", **fields):
    return rpc.attempt("TALK:ASK", {"inputText": text}, **fields)


def delta(**fields):
    return {"choices": [{"delta": fields}]}


def test_usage_comes_after_the_finish_and_odd_chunks_are_skipped(connect, model):
    usage = {"prompt_tokens": 9, "completion_tokens": 2, "prompt_tokens_details": {"cached_tokens": 4}}
    model.says(
        {"choices": []},
        b": keep-alive\n\n",
        {"choices": [{"content_filter_results": {}}]},
        b'data:{"code":0,"choices":[{"delta":{"content":"Hi"}}]}\r\n\r\n',
        {"choices": [{"delta": {}, "finish_reason": "stop"}]},
        {"choices": [], "usage": usage},
        finish=None,
    )
    answer = ask(connect())
    assert (answer["text"], answer["truncated"]) == ("Hi", False)
    assert answer["usage"] == {"promptTokens": 9, "completionTokens": 2, "cachedTokens": 4, "estimated": False}


def test_a_server_that_does_not_stream(connect, model):
    body = {"choices": [{"message": {"content": "Whole"}, "finish_reason": "stop"}]}
    model.says(json.dumps(body, indent=2).encode(), finish=None)
    assert ask(connect())["text"] == "Whole"


def test_reasoning_stays_apart_however_it_arrives(connect, model):
    rpc = connect()
    for steps in [
        (delta(reasoning_content="Hmm."), "Yes"),
        (delta(reasoning="Hmm."), "\n\nYes"),
        (delta(content=[{"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]}]), "Yes"),
        ("<th", "ink>Hmm.</thi", "nk>\n\n", "Yes"),
        ("Hm", "m.</th", "ink>\nYes"),
    ]:
        model.says(*steps)
        answer = ask(rpc)
        assert (answer["reasonText"], answer["text"]) == ("Hmm.", "Yes"), steps


def test_a_model_known_to_omit_the_opening_tag_never_shows_its_reasoning_as_text(stoker, model):
    model.says("Hm", "m.", "</think>", "Yes")
    assert stoker("ask", "hi", "--model", "DeepSeek-R1-Distill").out == "Yes\n"


def test_a_cut_off_answer_is_marked(stoker, model):
    model.says("Half", finish="length")
    model.says("Half", finish="length")
    ran = stoker("ask", "hi")
    assert (ran.out, "cut off" in ran.err) == ("Half\n", True)
    assert stoker("ask", "hi", "--json").json["truncated"]


@pytest.mark.parametrize(
    ("steps", "settings", "code", "words"),
    [
        (("Half",), {}, 502, "incomplete"),
        (("Half", {"error": {"message": "GPU fell over"}}), {}, 502, "GPU fell over"),
        (("Half", {"code": 10013, "message": "moderated"}), {}, 502, "moderated"),
        (("Half", {"choices": "nonsense"}), {}, 502, "not a model's reply"),
        (("Half", Gate()), {"STOKER_NETWORK_IDLE_SECONDS": "1"}, 504, "silent"),
        (("Half", Gate()), {"STOKER_NETWORK_TOTAL_SECONDS": "1"}, 504, "had not finished"),
    ],
)
def test_a_broken_stream_keeps_its_text_and_is_not_retried(connect, model, steps, settings, code, words):
    model.says(*steps, finish=None)
    answer = ask(connect(**settings))
    assert (answer["text"], answer["code"], len(model.requests)) == ("Half", code, 1)
    assert words in answer["msg"]


def test_a_busy_server_is_tried_again_unless_it_asks_for_too_long(connect, model):
    rpc = connect()
    model.refuses(429, {}, Retry_After="0")
    model.refuses(503, {}, Retry_After="Wed, 21 Oct 2015 07:28:00 GMT")
    assert (ask(rpc)["text"], len(model.requests)) == ("OK", 3)
    model.refuses(429, {"error": "slow down"}, Retry_After="3600")
    assert (ask(rpc)["code"], len(model.requests)) == (429, 4)
    for _ in range(3):
        model.refuses(500, {}, retry_after_ms="1", Retry_After="3600")
    assert (ask(rpc)["code"], len(model.requests)) == (502, 7)


def test_a_wrong_key_is_named_but_not_shown(stoker, model, env):
    env["STOKER_API_KEY"] = "sk-canary"
    model.refuses(401, {"error": {"message": "Incorrect key:\nsk-canary"}})
    complaint = stoker("ask", "hi").complaint
    assert "refused the key (Incorrect key: ***). Set api_key" in complaint


def test_a_missing_key_and_a_missing_model_are_told_from_their_neighbours(connect, model):
    rpc = connect()
    for status, reason, words in [
        (401, "Invalid API Key", "wants a key, and none is set"),
        (404, "model 'nope' not found", "Set model to one that"),
        (404, "Not Found", "Check base_url"),
    ]:
        model.refuses(status, {"error": reason})
        assert words in ask(rpc)["msg"]


def test_an_unreachable_server(stoker, env):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        env.update(STOKER_BASE_URL=f"http://127.0.0.1:{unused.getsockname()[1]}/v1", STOKER_NETWORK_RETRIES="0")
        assert "cannot be reached: nothing accepts connections there. Start" in stoker("ask", "hi").complaint
    env["STOKER_BASE_URL"] = "localhost:8000"
    assert "is not an http:// or https:// address" in stoker("ask", "hi").complaint


def test_options_that_a_server_refuses_are_left_out(connect, model):
    model.refuses(400, {"error": {"message": "'max_tokens' is not supported. Use 'max_completion_tokens' instead."}})
    model.refuses(400, {"error": {"message": "'temperature' does not support 0.2 with this model."}})
    assert ask(connect())["text"] == "OK"
    sent = model.requests[-1].body
    assert sent.keys() & {"max_tokens", "temperature", "max_completion_tokens"} == {"max_completion_tokens"}


def test_azure_gets_its_header_and_keeps_its_query(connect, model):
    base_url = f"{model.address}/openai/deployments/d?api-version=1"
    ask(connect(STOKER_PROVIDER="azure", STOKER_BASE_URL=base_url, STOKER_API_KEY="secret"))
    assert model.requests[0].path == "/openai/deployments/d/chat/completions?api-version=1"
    assert (model.requests[0].headers["api-key"], "authorization" in model.requests[0].headers) == ("secret", False)


def test_with_several_models_and_none_chosen_they_are_named(stoker, model, env):
    del env["STOKER_MODEL"]
    model.pages["/v1/models"] = {"data": [{"id": "one"}, {"id": "two"}]}
    assert "No model is chosen. The server has one, two." in stoker("ask", "hi").complaint
    stoker("models", "use", "two")
    stoker("ask", "hi")
    assert model.requests[0].body["model"] == "two"


def test_an_overflow_teaches_the_window_and_the_prompt_is_fitted_again(connect, model):
    model.refuses(400, {"message": "This model's maximum context length is 1024 tokens. (5000 in the messages)"})
    answer = ask(connect(), path="a.py", content="value = 1\n" * 900)
    assert answer["text"] == "OK"
    assert len(model.requests[1].prompt) < 2000 < len(model.requests[0].prompt)
    assert "a.py was shortened" in answer["notices"][-1]
