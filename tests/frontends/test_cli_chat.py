import pexpect

from kit.model_server import PATIENCE, Gate
from kit.stoker import PROGRAM


def test_in_a_pipe_each_line_is_a_turn_or_a_command(stoker, model, env):
    env["STOKER_CHAT_SEARCH"] = "never"
    ran = stoker(
        "chat", stdin="你好，请问这是什么\r\nAgain\n/rename Mine\n/retyr\n/new\n/api/orders fails\n".encode("gbk")
    )
    assert (ran.status, ran.out) == (1, "OK\n" * 3)
    assert "Did you mean retry" in ran.err
    assert [len(request.body["messages"]) for request in model.requests] == [2, 4, 2]
    assert "你好，请问这是什么" in model.requests[0].prompt
    assert [one["title"] for one in stoker("history", "--json").json["sessions"]] == ["/api/orders fails", "Mine"]


def test_on_a_terminal_it_completes_takes_several_lines_and_stops_an_answer(project, model, env, daemon):
    project.save("payments.py", "def charge(): ...\n")
    env.update(TERM="xterm", PROMPT_TOOLKIT_NO_CPR="1", STOKER_CHAT_SEARCH="never")
    command = [*PROGRAM[1:], "chat"]
    with pexpect.spawn(PROGRAM[0], command, cwd=project.root, env=env, encoding="utf-8", timeout=PATIENCE) as terminal:
        terminal.expect("›")
        model.says("It **charges**.")
        terminal.send("Explain\x1b\r@pay")
        terminal.expect("payments.py")
        terminal.send("\t")
        terminal.expect("ments.py")
        terminal.send(" please\r")
        assert model.next_request().prompt.endswith("Explain\n@payments.py please")
        terminal.expect("\x1b\\[1mcharges")
        terminal.expect("›")

        daemon.kill()
        model.says("Endless", Gate())
        terminal.send("\x1b[A\r")  # the last question again
        endless = model.next_request()
        terminal.expect("Endless")
        terminal.sendintr()
        assert endless.hung_up.wait(PATIENCE)
        terminal.expect("›")
        terminal.send("/sessions\r")
        terminal.expect("2 +project +Explain @payments.py please")
        terminal.expect("›")
        terminal.sendeof()
        terminal.expect(pexpect.EOF)
    assert terminal.exitstatus == 0
