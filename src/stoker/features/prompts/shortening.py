"""The pass of compression in which a model rewords sections."""

from msgspec.structs import replace

from stoker.base.errors import StokerError, TooLarge
from stoker.call import Call
from stoker.llm.asking import DryRun, Preview
from stoker.llm.task import Task
from stoker.prompts import Part, Texts, quote
from stoker.prompts.rewriting import Rewrite
from stoker.protocol.events import discard, progress
from stoker.protocol.shapes import ModelParams


async def reword(
    call: Call, params: ModelParams, texts: Texts, rewrites: list[Rewrite]
) -> tuple[dict[Rewrite, str], str]:
    """The model's replies, one call a section, and what went wrong if anything did."""
    replies: dict[Rewrite, str] = {}
    previews: list[Preview] = []
    failure = ""
    for done, rewrite in enumerate(rewrites):
        call.emit(progress("Shortening sections", done, len(rewrites)))
        part = Part(rewrite.section.name, quote(rewrite.body), required=True)
        task = Task(texts, "", "shorten", {"chars": rewrite.chars}, {"text": [part]}, temperature=0)
        try:
            llm = await call.llm(params)
            reply = await llm.ask(task, discard)
            replies[rewrite] = "" if reply.cut_off else reply.text
        except DryRun as dry_run:
            previews.append(dry_run.preview)
        except TooLarge as error:
            failure = f"{rewrite.section.name}: {error}"  # a smaller section may still fit
        except StokerError as error:
            return replies, str(error)
    if previews:
        raise DryRun(_together(previews))
    return replies, failure


def _together(previews: list[Preview]) -> Preview:
    return replace(
        previews[0],
        prompt="\n\n".join(preview.prompt for preview in previews),
        messages=[message for preview in previews for message in preview.messages or ()],
        parts=[part for preview in previews for part in preview.parts if part.tokens],
        tokens=sum(preview.tokens for preview in previews),
        budget=sum(preview.budget for preview in previews),
    )
