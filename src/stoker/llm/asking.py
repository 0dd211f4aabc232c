"""From a task to a model's answer: fit the prompt, say what was left out, and send it or show it."""

import itertools
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from stoker.call import Call, ModelParams
from stoker.llm.task import PartReport, Prompt, Task, lay_out
from stoker.models.messages import (
    Chat,
    CutShort,
    EmptyAnswer,
    Finish,
    Message,
    NoSystemRole,
    Overflow,
    ReasonedTooLong,
    Reply,
    Usage,
)
from stoker.models.model import Model
from stoker.prompts import leading_lines
from stoker.protocol.events import Emit, Event, Reasoning, Retraction, Shape, Text, progress
from stoker.usage.recording import metered

T = TypeVar("T")

_PIECES_PER_REPORT = 20
_SMALLEST_BUDGET = 1024
_RETRIES = 2
_MOST_NAMED = 6


class Preview(Shape):
    """The result of a dry run."""

    dry_run: bool = True
    model: str
    prompt: str
    messages: list[Message] | None = None
    suffix: str | None = None
    """Sent beside the prompt, to a server that lays out a completion itself."""
    parts: list[PartReport]
    tokens: int
    budget: int

    @classmethod
    def of_all(cls, previews: list["Preview"]) -> "Preview":
        """Of a request that calls the model several times."""
        numbered = (
            f"======== {number} of {len(previews)} ========\n{one.prompt}" for number, one in enumerate(previews, 1)
        )
        return cls(
            model=previews[0].model,
            prompt="\n\n".join(numbered) if len(previews) > 1 else previews[0].prompt,
            messages=[message for one in previews for message in one.messages or ()],
            parts=[part for one in previews for part in one.parts],
            tokens=sum(one.tokens for one in previews),
            budget=sum(one.budget for one in previews),
        )


class DryRun(Exception):
    """Ends a request with what would have been sent, wherever in a service the model call stands."""

    def __init__(self, preview: Preview) -> None:
        self.preview = preview


class Refused(Exception):
    """A reply cannot be used. The reason completes "… because", for the model and for the user."""


class Answered(Shape):
    """What the final frame says of an answer that was streamed."""

    text: str = ""
    model: str
    usage: Usage
    finish_reason: Finish
    truncated: bool
    parts: list[PartReport]
    """What was sent."""
    window: int


async def answer(call: Call, params: ModelParams, task: Task) -> Answered:
    """Stream the chat model's answer to the client."""
    model, sent = await call.model("chat", params), list[Prompt]()

    def sending(prompt: Prompt) -> None:
        sent.append(prompt)
        task.on_send(prompt)

    reply = await consult(call, params, model, replace(task, on_send=sending), call.emit)
    if reply.finish == "length":
        call.notify("The answer was cut off at its length limit. Raise max_reply_tokens, or ask for less.")
    return Answered(
        model=model.abilities.name,
        usage=reply.usage,
        finish_reason=reply.finish,
        truncated=reply.cut_off,
        parts=sent[-1].parts,
        window=model.abilities.window,
    )


async def consult(call: Call, params: ModelParams, model: Model, task: Task, emit: Emit) -> Reply:
    """Put a task to a model. If the server finds the prompt too long, or takes no system role, lay it out again."""
    ceiling = None
    for retries_left in range(_RETRIES, -1, -1):
        max_tokens = min(task.max_tokens or model.reply_tokens, model.abilities.window * 3 // 4)
        room = min(model.abilities.window - max_tokens, ceiling or model.abilities.window)
        budget = min(room, _readable_tokens(call, model) or room)
        prompt = lay_out(task, model.abilities, budget, room)
        report = partial(_report_omissions, call, model, prompt, budget, slow=budget < room)
        request = Chat(prompt.messages, max_tokens, task.temperature)
        if params.dry_run:
            report()
            raise DryRun(preview_of(model, model.as_sent(request).messages, prompt, budget))
        task.on_send(prompt)
        try:
            reply = await send(call, model, request, emit)
            report()  # only now is it known that this is the prompt that was taken
            return reply
        except Overflow as overflow:
            if not retries_left:
                raise
            ceiling = _ceiling_after(overflow, model, prompt.tokens)
        except NoSystemRole:
            if not (retries_left and prompt.messages[0].role == "system"):
                raise
            model.learn_no_system_role()
        except ReasonedTooLong:
            if not retries_left or max_tokens >= model.reply_tokens:
                raise
            task = replace(task, max_tokens=None)  # a short job's limit left no room for reasoning
    raise AssertionError("the last try returns or raises")


async def send(call: Call, model: Model, request: Chat, emit: Emit) -> Reply:
    """One call of a chat model, counted in the user's statistics. Only a completion may be empty."""
    with metered(call, model) as spent:
        reply = await model.chat(request, emit)
        spent.append(reply.usage)
        is_half_a_call = reply.cut_off and bool(request.tools)  # which the agent reports as a limit
        if reply.text.strip() or reply.tool_calls or is_half_a_call or model.role == "completion":
            return reply
        name = model.abilities.name
        if reply.cut_off and reply.reasoning:
            raise ReasonedTooLong(
                f"{name} reasoned up to its length limit, and gave no answer. Raise max_reply_tokens."
            )
        if reply.cut_off:
            raise EmptyAnswer(f"{name} was cut off at its length limit, and gave no answer. Raise max_reply_tokens.")
        raise EmptyAnswer(f"{name} gave an empty answer. Ask again, or try another model.")


async def consult_until_right(
    call: Call, params: ModelParams, model: Model, task: Task, judge: Callable[[Reply], Awaitable[T] | T]
) -> T:
    """What `judge` makes of the reply. If it refuses it, the model is told why and tries once more."""
    watch = without_text(call)

    async def judged(reply: Reply) -> T:
        if reply.cut_off:
            raise Refused("it was cut off before its end")
        result = judge(reply)
        return await result if isinstance(result, Awaitable) else result

    try:
        reply = await consult(call, params, model, task, watch)
        return await judged(reply)
    except (CutShort, EmptyAnswer) as error:
        call.notify(f"The first reply {'broke off' if isinstance(error, CutShort) else 'was empty'}. Asking again.")
        return await judged(await consult(call, params, model, task, watch))
    except Refused as refusal:
        call.notify(f"The first reply was refused, because {refusal}. Asking again.")
        shown = leading_lines(reply.text, model.abilities.window // 8, model.abilities.count) or "…"
        told = task.texts.render("refused", {"reason": str(refusal)})
    again = [*task.after, Message(role="assistant", content=shown), Message(role="user", content=told)]
    return await judged(await consult(call, params, model, replace(task, after=again), watch))


def without_text(call: Call) -> Emit:
    """For a reply that is not to be shown before it is checked: its text counts only as progress."""
    pieces = itertools.count(1)

    def watch(event: Event) -> None:
        if not isinstance(event, Text):
            call.emit(Reasoning(reason_text=event.reason_text) if isinstance(event, Retraction) else event)
        elif (written := next(pieces)) % _PIECES_PER_REPORT == 0:
            call.emit(progress("Writing", written))

    return watch


def prompt_budget(call: Call, model: Model) -> int:
    """The tokens that a prompt should stay within."""
    room = model.abilities.window - model.reply_tokens
    return min(room, _readable_tokens(call, model) or room)


def _readable_tokens(call: Call, model: Model) -> int | None:
    speed = model.abilities.prefill_speed
    return max(_SMALLEST_BUDGET, int(speed * call.settings.embedded.reading_seconds)) if speed else None


def _ceiling_after(overflow: Overflow, model: Model, estimated: int) -> int:
    """The largest estimate that should fit, given how the server counted the last prompt."""
    if not overflow.window:
        return estimated * 2 // 3
    model.learn_window(overflow.window)
    counted = overflow.prompt_tokens or max(estimated, overflow.window * 4 // 3)
    return int(0.95 * (overflow.window - model.reply_tokens) * min(1, estimated / counted))


def _report_omissions(call: Call, model: Model, prompt: Prompt, budget: int, *, slow: bool) -> None:
    changes = prompt.omissions
    if len(changes) > _MOST_NAMED:
        changes = [*changes[:_MOST_NAMED], f"and so were {len(changes) - _MOST_NAMED} more"]
    if not changes:
        return
    if slow:
        limit, remedy = "can read in good time", "Name fewer lines, or raise embedded.reading_seconds."
    elif model.abilities.window_assumed:
        limit, remedy = "is assumed to take", "If it takes more, set context_window."
    else:
        limit, remedy = "takes", "Name fewer lines."
    call.notify(f"To fit the {budget:,} tokens that {model.abilities.name} {limit}, {', '.join(changes)}. {remedy}")


def preview_of(model: Model, messages: list[Message], prompt: Prompt, budget: int) -> Preview:
    return Preview(
        model=model.abilities.name,
        prompt="\n\n".join(f"[{message.role}]\n{message.content}" for message in messages),
        messages=messages,
        parts=prompt.parts,
        tokens=prompt.tokens,
        budget=budget,
    )
