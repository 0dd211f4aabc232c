"""Showing a call that waits for approval, and taking the user's answer."""

import re

import click

from stoker.frontends.cli.offers import show_diff
from stoker.frontends.cli.requests import connection
from stoker.frontends.cli.terminal import ask, printable
from stoker.frontends.rpc.link import Data

_ANSWERS = {"y": "once", "yes": "once", "a": "always", "always": "always"}


def show_call(use: Data) -> None:
    click.secho(printable(f"● {use['title']}"), err=True, fg="cyan")
    show_diff(use["diff"], aside=True)


def answer_approval(question: Data) -> None:
    if question["warning"]:
        click.secho(printable(question["warning"]), err=True, fg="yellow")
    always = "" if question["warning"] else ", [a]lways in this run"
    typed = ask(f"Allow? [y]es{always}, [n]o, or say why not")
    answer = _ANSWERS.get(typed.lower(), "no")
    reason = re.sub(r"(?i)^no?\s*([,:，：]\s*|$)|^n\s+", "", typed) if answer == "no" else ""
    connection().call("AGENT:APPROVE", {"approvalId": question["approvalId"], "answer": answer, "reason": reason})


def show_and_answer(frame: Data) -> None:
    if "toolCall" in frame:
        show_call(frame["toolCall"])
    elif "approval" in frame:
        answer_approval(frame["approval"])
