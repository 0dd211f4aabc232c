"""Questions about code."""

from collections.abc import Iterator

from stoker.base.command import command
from stoker.base.errors import BadRequest
from stoker.base.events import Shape
from stoker.base.positions import Range
from stoker.prompts import Part
from stoker.services.call import Call, ModelParams
from stoker.services.outline import range_of_symbol
from stoker.services.prompting import Answered, Task, answer
from stoker.services.quoted import MAX_FILE_CHARS, is_over_limit, quote_place
from stoker.services.system_prompts.tasks import system_prompt
from stoker.services.templates import texts_for
from stoker.workspace.workspace import Document


class Place(Shape):
    """A file or a range in it. With `content` and no `path`, loose text such as piped input."""

    path: str | None = None
    range: Range | None = None
    content: str | None = None
    lang: str | None = None
    symbol: str | None = None
    """Such as `Order.total`, in place of a range."""


class AskParams(ModelParams):
    input_text: str
    places: tuple[Place, ...] = ()
    """More to show the model, beside the request's own `path` and `range`."""


@command("TALK:ASK")
async def ask(call: Call, params: AskParams) -> Answered:
    """Answer a question, about the given code if there is any."""
    if not params.input_text.strip():
        raise BadRequest("The question is empty. Say what you want to know.")
    texts = texts_for(call.configuration, params.input_text)
    request = call.request
    own = Place(path=request.path, range=request.range, content=request.content, lang=request.lang)
    places = [own, *params.places]
    code = list(_quote_all(call, places))  # before the model, which may take a download
    subject = next((place.path for place in places if place.path), None)
    task = Task(
        texts,
        system=await system_prompt(call, await call.model("chat", params), texts, "chat_system", subject),
        template="ask",
        values={"question": params.input_text},
        slots={"code": code},
    )
    return await answer(call, params, task)


def _quote_all(call: Call, places: list[Place]) -> Iterator[Part]:
    for place in places:
        if place.path or place.content:
            document = call.read(place.path, place.content) if place.path else Document.of("input", place.content or "")
            selection = range_of_symbol(document, place.symbol) if place.symbol else place.range
            part = quote_place(document, selection, place.lang)
            if is_over_limit(document, selection):
                call.notify(f"Only {part.name} is used: a prompt takes {MAX_FILE_CHARS:,} characters of one file.")
            yield part
