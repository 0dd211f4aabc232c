"""Asking a model for SQL until the database accepts it."""

import re
import textwrap
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from sqlglot import exp

from stoker.base.errors import StokerError
from stoker.call import Call, ModelParams
from stoker.databases.guard import NotReadOnly, Unreadable, parse_all
from stoker.databases.schema import Schema, Table
from stoker.databases.session import Rejected
from stoker.llm.asking import consult, without_text
from stoker.llm.task import Task
from stoker.models.messages import Message
from stoker.models.model import Model
from stoker.prompts import quote
from stoker.prompts.markdown import blocks

_CORRECTIONS = 2
_SLOW_REPLY_TOKENS = 400
_ONLY_INDEXES = re.compile(r"(?i)(?:\s*+create\s+(?:\w+\s+)?index\b[^;]*+;?)++\s*")
_COMMENT_LINE = re.compile(r"--.*")


class Draft(NamedTuple):
    sql: str
    explanation: str
    attempts: int
    problem: str = ""
    is_write: bool = False


async def draft(
    call: Call,
    params: ModelParams,
    model: Model,
    task: Task,
    check: Callable[[str], Awaitable[None]],
    *,
    with_advice: bool = False,
) -> Draft:
    """`check` raises what is wrong with some SQL, and that goes back to the model. A write is not argued with."""
    task = replace(task, max_tokens=_SLOW_REPLY_TOKENS if model.abilities.prefill_speed else None)
    for attempt in range(1, _CORRECTIONS + 2):
        reply = await consult(call, params, model, task, without_text(call))
        sql, explanation = _split(reply.text, with_advice)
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


def _split(reply: str, with_advice: bool) -> tuple[str, str]:
    """The last block of SQL, and the words around it. Advised indexes may have blocks of their own."""
    pieces = list(blocks(reply.replace("\r\n", "\n")))
    fenced = [piece for piece in pieces if piece.is_code and not piece.missing]
    labelled = [piece for piece in fenced if "sql" in piece.text.partition("\n")[0].lower()]
    codes = [(piece, textwrap.dedent("\n".join(piece.text.split("\n")[1:-1])).strip()) for piece in labelled or fenced]
    advice = [one for one in codes if with_advice and _ONLY_INDEXES.fullmatch(_COMMENT_LINE.sub("", one[1]))]
    if chosen := [*[one for one in codes if one not in advice][-1:], *advice]:
        words = "\n".join(piece.text for piece in pieces if not any(piece is taken for taken, _ in chosen))
        return "\n;\n".join(code for _, code in chosen), words.strip()
    return (reply.strip(), "") if re.match(r"\s*(SELECT|WITH|select)\s", reply) else ("", reply.strip())
