import json

import pytest

CODE = "def mean(values):\n    total = sum(values)\n    return total / len(values)\n"
EMPTY = {
    "line": 1,
    "quote": "3| return total/len(values)",
    "severity": "High",
    "class": "Bug",
    "message": "It may be empty.",
}


@pytest.fixture(autouse=True)
def file(project):
    return project.save("a.py", CODE)


def test_findings_are_anchored_by_their_quotes_and_merged(stoker, model):
    invented = {"line": 999, "quote": "open(path)", "message": "Not closed."}
    model.says(f"I found these:\n```json\n{json.dumps([EMPTY | {'severity': 'low'}, EMPTY, invented])}\n```")
    ran = stoker("check", "a.py", "--json")
    result = json.loads(ran.out)
    [finding] = result["findings"]
    assert (ran.status, finding["line"], finding["severity"], finding["class"]) == (1, 3, "error", "bug")
    assert finding["range"] == [{"line": 2, "character": 4}, {"line": 2, "character": 30}]
    assert [one["message"] for one in result["unanchored"]] == ["Not closed."]


@pytest.mark.parametrize("reply", ["Looks fine, x[] and all.", '[{"line": 3, "message": "cut', "[1, 2]", ""])
def test_a_reply_that_cannot_be_read_is_never_clean(stoker, model, reply):
    model.says(reply)
    model.says(reply)
    ran = stoker("check", "a.py")
    cause = "refused twice" if reply else "gave an empty answer"
    assert (ran.status, cause in ran.err, "found nothing" in ran.err) == (1, True, False)


def test_no_findings_is_success(stoker, model):
    model.says("```json\n[]\n```")
    assert stoker("check", "a.py").status == 0


def test_a_finding_is_fixed_within_its_function(stoker, model, file):
    fixed = CODE.replace("len(values)", "max(len(values), 1)")
    model.says(json.dumps([EMPTY]))
    model.says(f"```\n{fixed}```")
    assert "a.py:3: error [bug] It may be empty." in stoker("check", "a.py", "--fix", "--yes").out
    assert ("It may be empty." in model.requests[1].prompt, file.read_text()) == (True, fixed)


def test_a_fix_finds_its_code_after_an_earlier_fix_has_moved_it(connect, project, model):
    project.save("a.py", "def f():\n    a()\n\n\ndef g():\n    b()\n")
    client, stale = connect(), [{"line": 1, "character": 4}, {"line": 1, "character": 7}]
    model.says("```\ndef g():\n    c()\n```")
    finding = {"message": "Wrong.", "range": stale, "quote": "b()"}
    assert "-    b()\n+    c()" in client.call("CODE:FIX", {"finding": finding}, path="a.py")["diff"]
    assert client.attempt("CODE:FIX", {"finding": finding | {"quote": "gone()"}}, path="a.py")["code"] == 409


def test_a_finding_that_an_earlier_fix_has_rewritten_is_not_fixed_in_its_twin(stoker, project, model):
    twin = "def twin(n):\n    return 1 / n\n"
    file = project.save("a.py", f"def first(n):\n    n = int(n)\n    return 1 / n\n{twin}")
    found = [{"line": 3, "quote": "1 / n", "class": kind, "message": kind} for kind in ("bug", "style")]
    model.says(json.dumps(found))
    model.says("```\ndef first(n):\n    return inverse(int(n))\n```")
    assert "so it is left" in stoker("check", "a.py", "--fix", "--yes").err
    assert (file.read_text(), len(model.requests)) == (f"def first(n):\n    return inverse(int(n))\n{twin}", 2)
