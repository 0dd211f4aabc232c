import pexpect

from kit.stoker import PROGRAM


def test_retry_replaces_only_the_answer_that_was_seen(stoker, connect, project, model, env):
    for answer in ("One.", "Again.", "Two."):
        model.says(answer)
    env.update(TERM="xterm", PROMPT_TOOLKIT_NO_CPR="1", STOKER_CHAT_SEARCH="never")
    with pexpect.spawn(PROGRAM[0], [*PROGRAM[1:], "chat"], cwd=project.root, env=env, encoding="utf-8") as terminal:
        terminal.expect("›")
        for line, answer in (("First", "One."), ("/retry ", "Again.")):
            terminal.send(f"{line}\r")
            terminal.expect(f"(?s){answer}.*›")
        stoker("ask", "--continue", "Second")
        terminal.send("/retry \r")
        terminal.expect("changed elsewhere")
    assert [one["assistant"]["content"] for one in connect().call("TALK:HISTORY")["records"]] == ["Again.", "Two."]
