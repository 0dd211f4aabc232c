"""Ignored files stay out of a diff that is piped to a model."""

import subprocess

import pytest

HIDDEN = (".env", "private/客户 名单.sql", "notes.txt")


@pytest.fixture
def changed(project, repository):
    project.save(".stokerignore", "/private/\nnotes.txt\n")
    for version in ("old", "new"):
        for name in HIDDEN:
            project.save(name, f"canary\n\n{'--' if version == 'old' else '++'} {version} canary\nlast canary\n")
        for name in ("a.py", "z.py"):
            project.save(name, f"{name[0]} = '{version}_value'\n")
        repository("add", "--force", ".")
        repository("commit", "--message", f"The {version} one")

    def output(*arguments):
        return subprocess.run(["git", *arguments], cwd=project.root, capture_output=True, check=True).stdout

    return output


@pytest.mark.parametrize(
    "arguments",
    [
        "diff HEAD~",
        "diff HEAD~ --color",
        "diff HEAD~ --no-prefix",
        "diff HEAD~ --word-diff",
        "log --patch",
        "log --patch --graph",
        "format-patch --stdout --root HEAD",
    ],
)
def test_ask_leaves_them_out_and_says_so(stoker, model, changed, arguments):
    ran = stoker("ask", "Is it right?", stdin=changed(*arguments.split()))
    assert all(name in ran.err for name in HIDDEN)
    assert "canary" not in model.requests[0].prompt
    assert model.requests[0].prompt.count("new_value") == 2


def test_debug_and_a_pasted_diff_keep_the_text_around_it(stoker, model, changed):
    text = f"Before it.\n{changed('diff', 'HEAD~', '--', '.env').decode()}After it."
    for ran in (stoker("debug", stdin=text.encode()), stoker("ask", text), stoker("explain", "a.py", text)):
        assert "left out of the diff: .env" in ran.err
    for request in model.requests:
        assert "Before it.\n(The changes to .env are left out.)\nAfter it." in request.prompt


@pytest.mark.parametrize(
    "diff",
    [
        "--- .env\t2024-01-01\n+++ copy\t2024-01-01\n@@ -1 +1 @@\n-canary\n+canary 2\n",
        "Index: .env\n=====\n--- .env\t(revision 1)\r\n+++ .env\t(working copy)\r\n@@ -1,9 +1,9 @@\r\n-canary\r\n",
        "diff -r old/.env new/.env\n1c1\n< canary\n---\n> canary 2\n",
        "*** old/.env\n--- new/.env\n***************\n*** 1 ****\n! canary\n--- 1 ----\n! canary 2\n",
        "diff --git a/.env b/open\nrename from .env\nrename to open\n--- a/.env\n+++ b/open\n@@ -1 +0,0 @@\n-canary\n",
        "diff --cc .env\n--- a/.env\n+++ b/.env\n@@@ -1,1 -1,1 +1,1 @@@\n- canary\n++canary 2\n",
    ],
    ids=["diff -u", "svn, cut off", "normal", "context", "renamed", "merge"],
)
def test_other_formats(stoker, model, diff):
    following = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x\n+shown\n"
    prompt = stoker("ask", "Why?", "--dry-run", stdin=(diff + following).encode()).out
    assert ("canary" in prompt, "+shown" in prompt) == (False, True)


def test_chat_does_not_send_a_diff_line_by_line(stoker, model, changed):
    assert "stoker ask" in stoker("chat", stdin=changed("diff", "HEAD~")).complaint
    assert not model.requests


def test_so_does_the_agent(stoker, model, changed):
    assert "left out of the diff" in stoker("agent", "Tidy this", stdin=changed("diff", "HEAD~")).err
    assert ("canary" in model.requests[0].prompt, "new_value" in model.requests[0].prompt) == (False, True)


@pytest.mark.parametrize("command", [["ask", "Why?"], ["debug"], ["agent", "Mend it"]])
def test_piped_colours_do_not_reach_the_model(stoker, model, command):
    stoker(*command, stdin=b"\x1b[1;31mERROR\x1b[0m boom\x1b[2K\n")
    assert ("ERROR boom" in model.requests[0].prompt, "\x1b" in model.requests[0].prompt) == (True, False)
