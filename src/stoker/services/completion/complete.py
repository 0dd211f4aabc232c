"""CODE:COMPLETE."""

import re

from stoker.base.command import Order, command
from stoker.base.errors import BadRequest
from stoker.base.events import Shape, discard
from stoker.base.positions import Range, offset_at
from stoker.models.fim import FORMATS
from stoker.prompts import leading_lines, quote, trailing_lines
from stoker.services.call import Call, ModelParams
from stoker.services.prompting import DryRun, PartReport, Preview, Task, consult
from stoker.services.quoted import fence_label
from stoker.services.templates import texts_for
from stoker.syntax import language_of

_MAX_TOKENS = 64
_FILE_TOKENS = 1024


class Suggestion(Shape):
    text: str
    range: Range


@command("CODE:COMPLETE", Order.NEWEST)
async def complete(call: Call, params: ModelParams) -> Suggestion:
    """Suggest code at the cursor."""
    document = call.document()
    if call.request.range is None:
        raise BadRequest("CODE:COMPLETE needs the cursor. Give a `range` with equal ends.")
    cursor = call.request.range[0]
    offset = offset_at(document.text, cursor, document.path)
    model = await call.model("completion", params)
    count = model.abilities.count
    budget = min(_FILE_TOKENS, model.abilities.window - 2 * _MAX_TOKENS)
    suffix = leading_lines(document.text[offset:], budget // 4, count)
    prefix = trailing_lines(document.text[:offset], budget - count(suffix), count)
    if model.abilities.fim_format == "chat":
        label = fence_label(document.path)
        values = {"before": quote(prefix, document.path, label), "after": quote(suffix, language=label), "context": ""}
        task = Task(texts_for(call.configuration), "", "complete", values, max_tokens=_MAX_TOKENS, temperature=0)
        text = re.sub(r"(?m)^```.*\n?", "", (await consult(call, params, model, task, discard)).text)
    else:
        language = language_of(document.path)
        comment = language.line_comment if language else "#"
        fim = FORMATS[model.abilities.fim_format]
        request = fim.render([], document.path, prefix, suffix, comment=comment, max_tokens=_MAX_TOKENS)
        if params.dry_run:
            parts = [PartReport(name="before the cursor", tokens=count(prefix))]
            tokens = count(request.prompt)
            raise DryRun(
                Preview(model=model.abilities.name, prompt=request.prompt, parts=parts, tokens=tokens, budget=budget)
            )
        text = (await model.complete(request)).text
    return Suggestion(text=text.split("\n\n")[0].rstrip().replace("\n", document.newline), range=(cursor, cursor))
