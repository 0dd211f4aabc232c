"""An approval is for what was seen, on a real terminal."""

import shlex

import pexpect

from kit.agent import calls, results
from kit.model_server import PATIENCE, Gate
from kit.outside import eventually
from kit.stoker import PROGRAM


def terminal(project, env, line):
    return pexpect.spawn("sh", ["-c", line], cwd=project.root, env=env, timeout=PATIENCE, encoding="utf-8")


def test_what_was_typed_ahead_approves_nothing_and_a_refusals_reason_reaches_the_model(project, model, env):
    for name in ("a.txt", "b.txt"):
        calls(model, "Write", path=name, content="x\n")
    child = terminal(project, env, shlex.join([*PROGRAM, "agent", "Go"]))
    child.send("y\ny\n")
    for name, answer in (("a.txt", "no, call it 乙.txt"), ("b.txt", "n")):
        child.expect(f"Write {name}")
        child.expect("Allow")
        child.sendline(answer)
    child.expect(pexpect.EOF)
    assert not list(project.root.glob("*.txt"))
    assert results(model)[0] == "Refused. The user says: call it 乙.txt"
    assert "the user said no" in results(model)[1]


def test_nor_does_it_accept_an_edit(project, model, env):
    file = project.save("a.py", "a = 1\n")
    model.says("```\na = 2\n```")
    child = terminal(project, env, shlex.join([*PROGRAM, "edit", "a.py", "Change it"]))
    child.sendline("y")
    child.expect("Accept")
    child.sendline("n")
    child.expect(pexpect.EOF)
    assert file.read_text() == "a = 1\n"


def test_words_typed_during_a_run_do_not_reach_the_shell(project, model, env):
    model.says(gate := Gate(), "Done.")
    child = terminal(project, env, shlex.join([*PROGRAM, "agent", "Go"]) + '; echo ended; read line; echo "[$line]"')
    eventually(lambda: model.requests)
    child.sendline("rm the old ones")
    child.expect("old ones")
    gate.set()
    child.expect("ended")
    child.sendline("next")
    child.expect(r"\[(next|rm.*)\]")
    assert child.match[1] == "next"
