"""From a task to a model's answer: fit the prompt, say what was left out, and send it or show it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from stoker.base.errors import TooLarge
from stoker.base.events import Emit, Shape
from stoker.models.messages import Chat, Finish, Message, Overflow, Reply, Usage
from stoker.models.model import Model
from stoker.prompts import BudgetError, Part, Texts, fit
from stoker.services.call import Call, ModelParams

_TOKENS_PER_MESSAGE = 8  # the chat template's own
_SMALLEST_BUDGET = 1024
_OVERFLOW_RETRIES = 2


class PartReport(Shape):
    name: str
    tokens: int
    state: str = "whole"
    """`whole`, `shortened` or `dropped`."""
    reason: str = ""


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


class DryRun(Exception):
    """Ends a request with what would have been sent, wherever in a service the model call stands."""

    def __init__(self, preview: Preview) -> None:
        self.preview = preview


class Answered(Shape):
    """What the final frame says of an answer that was streamed."""

    text: str = ""
    model: str
    usage: Usage
    finish_reason: Finish
    truncated: bool


@dataclass(frozen=True)
class Task:
    texts: Texts
    system: str
    template: str
    values: Mapping[str, object] = field(default_factory=dict)
    slots: Mapping[str, Sequence[Part]] = field(default_factory=dict)
    """Variables of the template whose parts give way when room is short."""
    max_tokens: int | None = None
    temperature: float = 0.2


@dataclass(frozen=True)
class Prompt:
    messages: list[Message]
    parts: list[PartReport]
    tokens: int


async def answer(call: Call, params: ModelParams, task: Task) -> Answered:
    """Stream the chat model's answer to the client."""
    model = await call.model("chat", params)
    reply = await consult(call, params, model, task, call.emit)
    if reply.finish == "length":
        call.notify("The answer was cut off at its length limit. Raise max_reply_tokens, or ask for less.")
    elif reply.finish == "filtered":
        call.notify("The answer was cut off by the server's content filter. Ask in other words.")
    return Answered(model=model.abilities.name, usage=reply.usage, finish_reason=reply.finish, truncated=reply.cut_off)


async def consult(call: Call, params: ModelParams, model: Model, task: Task, emit: Emit) -> Reply:
    """Put a task to a model. If the server finds the prompt too long after all, fit it again, tighter."""
    ceiling = None
    for retries_left in range(_OVERFLOW_RETRIES, -1, -1):
        max_tokens = task.max_tokens or model.reply_tokens
        room = min(model.abilities.window - max_tokens, ceiling or model.abilities.window)
        budget = min(room, _readable_tokens(call, model) or room)
        prompt = _build(task, model, budget, room)
        report = partial(_report_omissions, call, model, prompt, budget, slow=budget < room)
        if params.dry_run:
            report()
            raise DryRun(_preview(model, prompt, budget))
        try:
            reply = await model.chat(Chat(prompt.messages, max_tokens, task.temperature), emit)
            report()  # only now is it known that this is the prompt that was taken
            return reply
        except Overflow as overflow:
            if not retries_left:
                raise
            ceiling = _ceiling_after(overflow, model, prompt.tokens)
    raise AssertionError("the last try returns or raises")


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


def _build(task: Task, model: Model, budget: int, room: int) -> Prompt:
    """`budget` is what we would like the prompt to stay within, and `room` what it must."""
    count = model.abilities.count

    def messages(slots: Mapping[str, str]) -> list[Message]:
        text = task.texts.render(task.template, {**task.values, **slots})
        system = [Message(role="system", content=task.system)] if task.system else []
        return [*system, Message(role="user", content=text)]

    def size(messages: list[Message]) -> int:
        return sum(count(message.content) + _TOKENS_PER_MESSAGE for message in messages)

    frame = size(messages({slot: " " * bool(parts) for slot, parts in task.slots.items()}))
    placed = [(slot, part) for slot, parts in task.slots.items() for part in parts]
    needed = frame + sum(count(part.text) + 2 for _, part in placed if part.required)
    try:
        fitted = fit([part for _, part in placed], min(room, max(budget, needed)) - frame, count)
    except BudgetError:
        problem = f"The request needs about {needed:,} tokens, and {model.abilities.name} has room for {room:,}."
        raise TooLarge(f"{problem} Send less, or raise context_window.") from None

    kept: dict[str, list[str]] = {slot: [] for slot in task.slots}
    reports = [PartReport(name="system", tokens=count(task.system))]
    reports.append(PartReport(name=task.template, tokens=frame - count(task.system)))
    for (slot, part), text in zip(placed, fitted.texts, strict=True):
        kept[slot] += [text] if text else []
        state = "whole" if text == part.text else "shortened" if text else "dropped"
        reports.append(PartReport(name=part.name, tokens=count(text), state=state, reason=part.reason))
    sent = messages({slot: fitted.separator.join(texts) for slot, texts in kept.items()})
    return Prompt(sent, reports, size(sent))


def _report_omissions(call: Call, model: Model, prompt: Prompt, budget: int, *, slow: bool) -> None:
    changes = [f"{part.name} was {part.state}" for part in prompt.parts if part.state != "whole"]
    if not changes:
        return
    if slow:
        limit, remedy = "can read in good time", "Name fewer lines, or raise embedded.reading_seconds."
    elif model.abilities.window_assumed:
        limit, remedy = "is assumed to take", "If it takes more, set context_window."
    else:
        limit, remedy = "takes", "Name fewer lines."
    call.notify(f"To fit the {budget:,} tokens that {model.abilities.name} {limit}, {', '.join(changes)}. {remedy}")


def _preview(model: Model, prompt: Prompt, budget: int) -> Preview:
    return Preview(
        model=model.abilities.name,
        prompt="\n\n".join(f"[{message.role}]\n{message.content}" for message in prompt.messages),
        messages=prompt.messages,
        parts=prompt.parts,
        tokens=prompt.tokens,
        budget=budget,
    )
