import asyncio
import json
import signal
import subprocess
from collections import Counter

from kit.model_server import PATIENCE, Gate
from kit.project import typed
from kit.stoker import PROGRAM
from stoker.engine.client import ClientConnection
from stoker.engine.engine import Engine
from stoker.protocol.command import Nothing, command


def ask(rpc, path):
    return rpc.send("TALK:ASK", {"inputText": "Why?"}, path=path, content="x = 1\n")


def test_requests_about_different_files_run_at_once(connect, model):
    model.says(gate := Gate(), "slow")
    model.says("quick")
    rpc = connect()
    slow = ask(rpc, "a.py")
    model.next_request()
    assert rpc.finish(ask(rpc, "b.py"))["text"] == "quick"
    gate.set()
    assert rpc.finish(slow)["text"] == "slow"


def test_a_second_request_about_a_file_waits_for_the_first(connect, model, project):
    model.says(gate := Gate(), "first")
    rpc = connect()
    first = ask(rpc, "a.py")
    model.next_request()
    second = ask(rpc, str(project.root / "a.py"))
    rpc.finish(ask(rpc, "b.py"))  # sent later, so the second has had its chance
    assert len(model.requests) == 2
    gate.set()
    assert [rpc.finish(first)["text"], rpc.finish(second)["text"]] == ["first", "OK"]


def test_a_newer_completion_cancels_the_older(connect, model):
    model.says(Gate())
    model.says("2")
    rpc = connect(STOKER_FIM_FORMAT="qwen")
    older = rpc.send("CODE:COMPLETE", **typed("a.py", "x = ‸"))
    stream = model.next_request()
    newer = rpc.send("CODE:COMPLETE", **typed("a.py", "x = 1 +‸"))
    assert rpc.finish(older)["code"] == 499
    assert rpc.finish(newer)["text"] == "2"
    assert stream.hung_up.wait(PATIENCE)


def test_abort_closes_the_stream_frees_the_slot_and_is_acknowledged(connect, model):
    model.says("Half", Gate())
    rpc = connect()
    running, waiting, last = (ask(rpc, "a.py") for _ in range(3))
    assert rpc.next_frame(running)["data"] == {"text": "Half", "ended": False}
    assert rpc.call("ACTION:ABORT", {"requestId": waiting})["aborted"]
    assert rpc.call("ACTION:ABORT", {"requestId": running})["aborted"]
    assert [rpc.finish(request)["code"] for request in (running, waiting, last)] == [499, 499, 200]
    assert model.requests[0].hung_up.wait(PATIENCE)
    assert not rpc.call("ACTION:ABORT", {"requestId": running})["aborted"]
    rpc.close()
    finals = Counter(frame["id"] for frame in rpc.frames if frame["code"] != 200 or frame["data"].get("ended"))
    assert set(finals.values()) == {1}


def test_a_disconnect_aborts_the_clients_requests(connect, model):
    model.says(Gate())
    rpc = connect()
    request = ask(rpc, "a.py")
    stream = model.next_request()
    assert rpc.close() == 0
    assert rpc.finish(request)["code"] == 499
    assert stream.hung_up.wait(PATIENCE)


def test_ctrl_c_cancels_the_model_call(model, env, project):
    model.says("Half", Gate())
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [*PROGRAM, "ask", "hi"],
        cwd=project.root,
        env=env,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **pipes,
    ) as process:
        assert process.stdout.read(4) == b"Half"
        process.send_signal(signal.SIGINT)
        assert (process.wait(PATIENCE), process.stderr.read().strip()) == (130, b"")
    assert model.requests[0].hung_up.wait(PATIENCE)


def test_a_bug_in_one_request_harms_no_other():
    @command("TEST:BUG")
    async def bug(call, params: Nothing) -> Nothing:
        raise KeyError("oops")

    @command("TEST:FINE")
    async def fine(call, params: Nothing) -> Nothing:
        await asyncio.sleep(0)
        return Nothing()

    async def converse():
        sent = asyncio.Queue()
        client = ClientConnection(Engine({bug.name: bug, fine.name: fine}), sent.put_nowait)
        await client.receive(b'{"id": "1", "command": "TEST:FINE"}')
        await client.receive(b'{"id": "2", "command": "TEST:BUG"}')
        return [json.loads(await sent.get()) for _ in range(3)]

    _, failed, finished = asyncio.run(converse())
    assert (failed["id"], failed["code"], finished["code"]) == ("2", 500, 200)
    assert "KeyError" in failed["msg"]
