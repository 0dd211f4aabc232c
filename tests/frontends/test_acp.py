"""`stoker acp`, against the SDK's own client."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from acp import PROTOCOL_VERSION, RequestError, schema, spawn_agent_process

from kit.agent import calls, results
from kit.model_server import PATIENCE, Gate
from kit.stoker import PROGRAM


class Editor:
    def __init__(self, *answers):
        self.updates, self.asked, self._answers = [], [], list(answers)

    async def session_update(self, session_id, update, **_):
        self.updates.append(update)

    async def request_permission(self, session_id, tool_call, options, **_):
        self.asked.append(tool_call)
        kind = self._answers.pop(0)
        chosen = next(option.option_id for option in options if option.kind == kind)
        return schema.RequestPermissionResponse(outcome=schema.AllowedOutcome(option_id=chosen))

    def of(self, kind):
        return [update for update in self.updates if update.session_update == kind]

    def text(self, kind="agent_message_chunk"):
        return "".join(update.content.text for update in self.of(kind))

    @asynccontextmanager
    async def agent(self, env):
        async with spawn_agent_process(self, *PROGRAM, "acp", env=env) as (agent, _):
            await agent.initialize(protocol_version=PROTOCOL_VERSION)
            yield agent


def words(text):
    return [schema.TextContentBlock(text=text)]


def test_a_turn_has_a_plan_diffs_and_permissions_and_can_be_loaded_later(project, model, env):
    file = project.save("a.py", "a = 1\n")
    calls(model, "TodoWrite", todos=[{"content": "Change a", "status": "in_progress"}])
    calls(model, "Edit", path="a.py", old_text="1", new_text="2")
    calls(model, "Bash", command="rm a.py")
    model.says("It is ", "2 now.")
    editor, later = Editor("allow_once", "reject_once"), Editor()

    async def talk():
        async with editor.agent(env) as agent:
            session = (await agent.new_session(cwd=str(project.root), mcp_servers=[])).session_id
            link = schema.ResourceContentBlock(name="a.py", uri=file.as_uri())
            assert (await agent.prompt(session_id=session, prompt=[*words("Change"), link])).stop_reason == "end_turn"
        async with later.agent(env) as agent:
            await agent.load_session(cwd=str(project.root), session_id=session, mcp_servers=[])
            await agent.prompt(session_id=session, prompt=words("Thanks"))

    asyncio.run(talk())
    assert file.read_text() == "a = 2\n"
    assert editor.text() == "It is 2 now."
    assert [(entry.content, entry.status) for entry in editor.of("plan")[0].entries] == [("Change a", "in_progress")]
    (diff,) = editor.asked[0].content
    assert (diff.path, diff.old_text, diff.new_text) == (str(file), "a = 1\n", "a = 2\n")
    assert [call.kind for call in editor.of("tool_call")] == ["think", "edit", "execute"]
    assert [call.status for call in editor.of("tool_call_update")] == ["completed", "completed", "failed"]
    assert (later.text("user_message_chunk"), later.text()) == ("Change a.py", "It is 2 now.OK")
    assert len(results(model)) == 3


def test_chat_streams_is_cancelled_and_reports_a_failure(project, model, env):
    env["STOKER_CHAT_SEARCH"] = "never"
    file = project.save("订单.py", "total = 42\n")
    model.says({"choices": [{"delta": {"reasoning_content": "Hm."}}]}, "It is 42.")
    model.says("Never", Gate())
    model.refuses(400, {"error": {"message": "broken"}})
    editor = Editor()

    async def talk():
        async with editor.agent(env) as agent:
            session = (await agent.new_session(cwd=str(project.root), mcp_servers=[])).session_id
            await agent.set_session_mode(session_id=session, mode_id="chat")
            link = schema.ResourceContentBlock(name="f", uri=file.as_uri())
            await agent.prompt(session_id=session, prompt=[*words("What is the total in"), link])
            assert "total = 42" in model.next_request().prompt
            assert (editor.text("agent_thought_chunk"), editor.text()) == ("Hm.", "It is 42.")

            turn = asyncio.create_task(agent.prompt(session_id=session, prompt=words("More")))
            received = await asyncio.to_thread(model.next_request)
            await agent.cancel(session_id=session)
            assert (await turn).stop_reason == "cancelled"
            assert await asyncio.to_thread(received.hung_up.wait, PATIENCE)
            with pytest.raises(RequestError, match="broken"):
                await agent.prompt(session_id=session, prompt=words("Again"))
            editor.updates.clear()
            loaded = await agent.load_session(cwd=str(project.root), session_id=session, mcp_servers=[])
            assert (loaded.modes.current_mode_id, editor.text()[:9]) == ("chat", "It is 42.")

    asyncio.run(talk())
