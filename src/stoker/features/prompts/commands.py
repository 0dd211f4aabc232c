"""The PROMPT commands. Only the optional pass of PROMPT:COMPRESS needs a model."""

import asyncio
from typing import Annotated, Literal

from msgspec import Meta

from stoker.call import Call
from stoker.context.system_prompt.customising import builder_for
from stoker.features.prompts.shortening import reword
from stoker.features.prompts.sources import PromptSource, built, resolved
from stoker.llm.templates import texts_for
from stoker.prompts import Preset, Prompt, Reduction, Stats, Texts, analyze, diff, estimate_tokens, optimize
from stoker.prompts.compression import Compression, Unit
from stoker.prompts.statements import first_statement
from stoker.protocol.command import command
from stoker.protocol.events import Shape
from stoker.protocol.shapes import ModelParams

_Limit = Annotated[int, Meta(ge=0)]


class ListParams(Shape):
    language: Literal["en", "zh"] | None = None


class PresetReport(Shape):
    id: str
    summary: str
    tools: list[str]


class ModuleReport(Shape):
    name: str
    priority: int
    needs: str
    keys: list[str]
    origin: str


class Listing(Shape):
    presets: list[PresetReport]
    modules: list[ModuleReport]


@command("PROMPT:LIST")
async def list_all(call: Call, params: ListParams) -> Listing:
    """The presets and modules: Stoker's, and those of plugins, the user and the project."""
    builder = builder_for(call.project, texts_for(call.configuration, language=params.language))
    presets = [
        PresetReport(
            id=preset.id,
            summary=_summary(preset, builder.texts),
            tools=[tool if isinstance(tool, str) else tool.name for tool in preset.tools],
        )
        for preset in builder.presets
    ]
    modules = [
        ModuleReport(
            name=module.name,
            priority=module.priority,
            needs=module.needs if module.condition else "",
            keys=list(module.keys),
            origin=module.origin,
        )
        for module in builder.modules
    ]
    return Listing(presets=presets, modules=modules)


def _summary(preset: Preset, texts: Texts) -> str:
    """The first sentence of its base prompt, with any variables as they are written."""
    prompt = texts.get(f"presets/{preset.id}").source if preset.prompt is None else preset.prompt
    return " ".join(first_statement(prompt.partition("$IF:")[0]).split())


class BuildParams(Shape):
    source: PromptSource
    explain: bool = False


class Included(Shape):
    name: str
    priority: int
    tokens: int


class Explained(Included):
    included: bool
    reason: str
    origin: str


class Built(Shape, omit_defaults=True):
    text: str
    modules: list[Included]
    explanation: list[Explained] | None = None
    """With `explain`: every module, and why it is in or out."""


@command("PROMPT:BUILD")
async def build(call: Call, params: BuildParams) -> Built:
    """Build a system prompt."""
    prompt = await built(call, params.source)
    await _measured(call, prompt)
    tokens = {section.name: estimate_tokens(section.text) for section in prompt.sections}
    modules = [Included(name=each.name, priority=each.priority, tokens=tokens[each.name]) for each in prompt.sections]
    explanation = [Explained(tokens=tokens.get(verdict.name, 0), **verdict._asdict()) for verdict in prompt.verdicts]
    return Built(text=prompt.text, modules=modules, explanation=explanation if params.explain else None)


class StatsParams(Shape):
    source: PromptSource


class Sized(Shape):
    chars: int
    lines: int
    sections: int
    tokens: int


class SizedModule(Sized):
    name: str


class Measured(Sized):
    summary: str
    modules: list[SizedModule]
    """Of a file, its sections."""


@command("PROMPT:STATS")
async def stats(call: Call, params: StatsParams) -> Measured:
    """The size of a prompt and of each of its modules."""
    found = await _measured(call, await resolved(call, params.source))
    modules = [SizedModule(name=name, **size._asdict()) for name, size in found.modules]
    return Measured(summary=str(found), modules=modules, **found.total._asdict())


class OptimizeParams(Shape):
    source: PromptSource
    max_chars: _Limit | None = None
    compact: bool = False


class Reduced(Shape):
    text: str
    before: Sized
    after: Sized
    shortened: tuple[str, ...]
    dropped: tuple[str, ...]
    rewritten: tuple[str, ...]
    """Put in fewer words by the model."""


@command("PROMPT:OPTIMIZE")
async def optimize_prompt(call: Call, params: OptimizeParams) -> Reduced:
    """Remove needless white space from a prompt, and keep it to a length."""
    prompt = await resolved(call, params.source)
    reduction = await asyncio.to_thread(optimize, prompt, max_chars=params.max_chars, compact=params.compact)
    return await _reduced(call, prompt, reduction)


class CompressParams(ModelParams):
    source: PromptSource
    target: _Limit
    unit: Unit = "chars"
    preserve: tuple[str, ...] = ()
    use_model: bool = False
    """Let a model reword what is not preserved. `model` and `dryRun` imply it."""


@command("PROMPT:COMPRESS")
async def compress_prompt(call: Call, params: CompressParams) -> Reduced:
    """Shrink a prompt to a target, with the named sections whole."""
    prompt = await resolved(call, params.source)
    compression = await asyncio.to_thread(Compression, prompt, params.target, params.unit, params.preserve)
    use_model = params.use_model or params.model or params.dry_run
    rewrites = await asyncio.to_thread(compression.rewrites) if use_model else []
    if use_model and not rewrites:
        call.notify("Nothing is sent to the model: no section needs rewording.")
    texts = texts_for(call.configuration, str(prompt)[:2000], params.source.language)
    reduction = await asyncio.to_thread(compression.finish, *await reword(call, params, texts, rewrites))
    if reduction.fallback:
        call.notify(f"The rules stood in for the model. {reduction.fallback}")
    return await _reduced(call, prompt, reduction)


class DiffParams(Shape):
    first: PromptSource
    second: PromptSource


class Compared(Shape):
    summary: str
    shared_chars: int
    shared_tokens: int
    shared_ratio: float
    diverges_in: str
    unified: str


@command("PROMPT:DIFF")
async def diff_prompts(call: Call, params: DiffParams) -> Compared:
    """How two prompts differ, and how long a prefix they share."""
    difference = await asyncio.to_thread(diff, await resolved(call, params.first), await resolved(call, params.second))
    return Compared(summary=str(difference), **difference._asdict())


async def _measured(call: Call, prompt: Prompt | str) -> Stats:
    found = await asyncio.to_thread(analyze, prompt, warn_tokens=call.settings.prompt.warn_tokens)
    if found.warning:
        call.notify(found.warning)
    return found


async def _reduced(call: Call, prompt: Prompt | str, reduction: Reduction) -> Reduced:
    before, after = await asyncio.to_thread(analyze, prompt), await _measured(call, reduction.prompt)
    return Reduced(
        text=reduction.text,
        before=Sized(**before.total._asdict()),
        after=Sized(**after.total._asdict()),
        shortened=reduction.shortened,
        dropped=reduction.dropped,
        rewritten=reduction.rewritten,
    )
