import asyncio

import pytest

from kit.model_server import PATIENCE, Gate
from stoker.base.errors import StokerError
from stoker.frontends.connections.asynchronous import AsyncConnection


def test_requests_run_side_by_side_and_a_cancelled_one_closes_the_models_stream(project, env, model):
    async def scenario():
        engine = AsyncConnection(project.root, "test", env, use_daemon=False)
        model.says("So far", Gate())
        started = asyncio.Event()
        asking = asyncio.create_task(engine.call("TALK:ASK", {"inputText": "Why?"}, lambda frame: started.set()))
        await started.wait()
        held = await asyncio.to_thread(model.next_request)
        assert (await engine.call("USER:VERSION"))["protocol"] == 1
        asking.cancel()
        assert await asyncio.to_thread(held.hung_up.wait, PATIENCE)
        model.says("Be", "cause")
        assert (await engine.call("TALK:ASK", {"inputText": "Why?"}))["text"] == "Because"
        await engine.close()

    asyncio.run(scenario())


def test_a_killed_daemon_fails_what_runs_and_the_next_request_finds_its_documents(project, env, model, daemon):
    async def scenario():
        engine = AsyncConnection(project.root, "test", env, use_daemon=True)
        engine.open_document("unsaved.py", "def kept(): ...\n")
        model.says(Gate())
        asking = asyncio.create_task(engine.call("TALK:ASK", {"inputText": "Why?"}))
        await asyncio.to_thread(model.next_request)
        daemon.kill()
        with pytest.raises(StokerError, match="stopped without answering"):
            await asking
        assert (await engine.call("CODE:OUTLINE", path="unsaved.py"))["symbols"][0]["name"] == "kept"
        engine.close_document("unsaved.py")
        with pytest.raises(StokerError) as refusal:
            await engine.call("CODE:OUTLINE", path="unsaved.py")
        assert refusal.value.code == 404
        await engine.close()

    asyncio.run(scenario())
