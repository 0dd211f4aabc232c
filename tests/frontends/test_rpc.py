import json


def test_with_wait_requests_outlast_stdin(stoker, model):
    model.says("Because.")
    question = json.dumps({"id": 1, "command": "TALK:ASK", "data": {"inputText": "Why?"}})
    ran = stoker("rpc", "--wait", stdin=f"\n  \nnonsense\r\n{question}".encode())
    frames = [json.loads(line) for line in ran.out.splitlines()]
    assert [frame["code"] for frame in frames if frame["id"] is None] == [400]
    assert (ran.status, frames[-1]["id"], frames[-1]["code"], frames[-1]["data"]["ended"]) == (0, 1, 200, True)
