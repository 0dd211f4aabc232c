"""Asking a model for SQL until the database accepts it."""

import re
import textwrap
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from sqlglot import exp

from stoker.base.errors import StokerError
from stoker.databases.guard import NotReadOnly, Unreadable, parse_all
from stoker.databases.schema import Schema, Table
from stoker.databases.session import Rejected
from stoker.models.messages import Message
from stoker.models.model import Model
from stoker.prompts import quote
from stoker.prompts.markdown import blocks
from stoker.services.call import Call, ModelParams
from stoker.services.prompting import consult, without_text
from stoker.services.task import Task

_CORRECTIONS = 2
_SLOW_REPLY_TOKENS = 400


class Draft(NamedTuple):
    sql: str
    explanation: str
    attempts: int
    problem: str = ""
    is_write: bool = False


async def draft(
    call: Call, params: ModelParams, model: Model, task: Task, check: Callable[[str], Awaitable[None]]
) -> Draft:
    """`check` raises what is wrong with some SQL, and that goes back to the model. A write is not argued with."""
    task = replace(task, max_tokens=_SLOW_REPLY_TOKENS if model.abilities.prefill_speed else None)
    for attempt in range(1, _CORRECTIONS + 2):
        reply = await consult(call, params, model, task, without_text(call))
        sql, explanation = _split(reply.text)
        try:
            if reply.cut_off or not sql:
                raise Unreadable("the reply was cut off" if reply.cut_off else "the reply has no fenced sql block")
            await check(sql)
            return Draft(sql, explanation, attempt)
        except NotReadOnly as error:
            return Draft(sql, explanation, attempt, str(error), is_write=True)
        except (Unreadable, Rejected) as error:
            problem = str(error)
        told = task.texts.render("sql/correct", {"error": quote(problem[:1000])})
        shown = quote(sql[:4000], language="sql") if sql else reply.text[:500] or "…"
        task = replace(
            task, after=[*task.after, Message(role="assistant", content=shown), Message(role="user", content=told)]
        )
    return Draft(sql, explanation, attempt, problem)


def tables_in(sql: str, schema: Schema) -> list[Table]:
    """Those of the schema that it names, as far as it can be read."""
    found: list[Table] = []
    try:
        named = [one for statement in parse_all(sql, schema.kind) for one in statement.find_all(exp.Table)]
    except Unreadable:
        return []
    for name in dict.fromkeys(".".join(filter(None, (one.db, one.name))) for one in named):
        with suppress(StokerError):  # a WITH clause's
            found += [table] if (table := schema.table_named(name)) not in found else []
    return found


def _split(reply: str) -> tuple[str, str]:
    """The last block of SQL, and the words around it."""
    pieces = list(blocks(reply.replace("\r\n", "\n")))
    fenced = [piece for piece in pieces if piece.is_code and not piece.missing]
    labelled = [piece for piece in fenced if "sql" in piece.text.partition("\n")[0].lower()]
    if last := next(reversed(labelled or fenced), None):
        words = "\n".join(piece.text for piece in pieces if piece is not last)
        return textwrap.dedent("\n".join(last.text.split("\n")[1:-1])).strip(), words.strip()
    return (reply.strip(), "") if re.match(r"\s*(SELECT|WITH|select)\s", reply) else ("", reply.strip())
