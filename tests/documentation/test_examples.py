"""The manual's Python programs and protocol requests run. The doctests of `stoker.prompts` are with its own tests."""

import json
import os
import re
from unittest import mock

import pytest

import stoker
from kit.agent import calls
from kit.documentation import MANUAL, ROOT, blocks

SHOP = """
    //- shop/src/shop.py
    def refund(order):
        return order.total
"""
PROGRAMS = [
    pytest.param(program, id=page.name)
    for page in MANUAL
    for program in blocks(page.read_text("utf-8"), "python")
    if "stoker.Client" in program
]


@pytest.fixture
def run_program(project, env, model, monkeypatch):
    """Runs Python in this process, beside a project called `shop`. The user answers no to every question."""
    monkeypatch.chdir(project.write(SHOP).root)
    with mock.patch.dict(os.environ, env, clear=True):
        yield lambda program: exec(program, {"stoker": stoker, "input": lambda question: "n"})


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_python_example_runs(run_program, model, program):
    if "approve=" in program:
        calls(model, "Bash", command="ls")
    run_program(program)
    assert model.requests


def test_a_python_example_that_is_wrong_fails(run_program):
    with pytest.raises(stoker.StokerError, match=r"missing\.py"):
        run_program('with stoker.Client("shop") as client: client.call("CODE:OUTLINE", path="missing.py")')


def test_the_protocols_example_is_answered_as_shown(project, model, connect):
    exchange = blocks((ROOT / "docs/protocol.md").read_text("utf-8"), "text")[0].replace("{…}", "{}")
    request, piece, final = map(json.loads, re.split("[→←]", exchange)[1:])
    project.save(request["path"], "class Order {\n" + "    int total;\n" * 30 + "}\n")
    model.says(piece["data"]["text"])

    rpc = connect()
    rpc.write(json.dumps(request).encode() + b"\n")
    result = rpc.finish(request["id"])

    assert (result["code"], result["sessionId"]) == (final["code"], request["sessionId"])
    assert piece in rpc.frames
    assert final["data"].keys() <= result.keys()
