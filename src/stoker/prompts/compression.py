"""Making a prompt smaller. Order is kept, and a code fence is kept or dropped whole."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Literal, NamedTuple

from stoker.prompts.errors import BudgetError, PromptError, describe, suggest
from stoker.prompts.fitting import Measure, Part, fit
from stoker.prompts.markdown import tidy, titles
from stoker.prompts.metadata import names
from stoker.prompts.prompt import SEPARATOR, Prompt, Section, as_prompt, folded
from stoker.prompts.rewriting import Rewrite, Shorten, plan_rewrites
from stoker.prompts.statements import first_statement, leading_statements
from stoker.prompts.tokens import estimate_tokens

Unit = Literal["chars", "tokens"]


class Reduction(NamedTuple):
    """A smaller prompt, and the names of the sections that gave way."""

    prompt: Prompt
    shortened: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()
    rewritten: tuple[str, ...] = ()
    """Put in fewer words by the model."""
    fallback: str = ""
    """Why the rules stood in for the model, if they did."""

    @property
    def text(self) -> str:
        return self.prompt.text


def optimize(prompt: Prompt | str, *, max_chars: int | None = None, compact: bool = False) -> Reduction:
    """Remove repeated blank lines, or with `compact` all of them and any padding. Then keep to `max_chars`."""
    clean = partial(tidy, compact=compact)
    separator = "\n" if compact else SEPARATOR
    if isinstance(prompt, str):
        tidied = as_prompt(clean(prompt))
    else:
        sections = tuple(old._replace(text=clean(old.text), short=clean(old.short)) for old in prompt.sections)
        tidied = Prompt(clean(prompt.text), sections, prompt.verdicts)
    return Reduction(tidied) if max_chars is None else Compression(tidied, max_chars, separator=separator).finish({})


def compress(
    prompt: Prompt | str,
    target: int,
    unit: Unit = "chars",
    *,
    preserve: Iterable[str] = (),
    shorten: Shorten | None = None,
    count: Measure = estimate_tokens,
) -> Reduction:
    """At most `target` characters or tokens of the prompt, with the modules or headings in `preserve` whole.

    `shorten` lets a model reword the rest. Where it fails, or does not do enough, the rules take over.
    """
    compression = Compression(prompt, target, unit, preserve, count)
    replies: dict[Rewrite, str] = {}
    if shorten:
        for rewrite in compression.rewrites():
            try:
                replies[rewrite] = shorten(rewrite.body, rewrite.chars) or ""
            except Exception as error:
                return compression.finish(replies, failure=describe(error))
    return compression.finish(replies)


class Compression:
    """`compress` in two steps, so that a model can be awaited between them."""

    def __init__(
        self,
        prompt: Prompt | str,
        target: int,
        unit: Unit = "chars",
        preserve: Iterable[str] = (),
        count: Measure = estimate_tokens,
        separator: str = SEPARATOR,
    ) -> None:
        if unit not in ("chars", "tokens"):
            raise PromptError(f"There is no unit {unit}. {suggest(unit, ('chars', 'tokens'))}")
        if target < 0:
            raise PromptError(f"A prompt cannot have {target} {unit}. Give a target of 0 or more.")
        wanted = _listed([preserve] if isinstance(preserve, str) else list(preserve), str(prompt))
        self._prompt = as_prompt(prompt, undivided=wanted)
        self._target, self._separator = target, separator
        self._measure: Measure = len if unit == "chars" else count
        self._preserved = _preserved(self._prompt, wanted)
        self._sections = [
            section if section in self._preserved else section._replace(text=tidy(section.text))
            for section in self._prompt.sections
        ]
        kept = [section for section in self._sections if section in self._preserved]
        self._needed = self._measure(separator.join(section.text for section in kept))
        self._fits = self._measure(self._prompt.text) <= target
        if self._needed > target and not self._fits:
            raise BudgetError((section.name for section in kept), self._needed, target, unit)

    def rewrites(self) -> list[Rewrite]:
        """What a model could usefully be asked."""
        others = [section for section in self._sections if section not in self._preserved]
        return [] if self._fits else plan_rewrites(others, self._target - self._needed, self._measure)

    def finish(self, replies: Mapping[Rewrite, str], failure: str = "") -> Reduction:
        if self._fits:
            return Reduction(self._prompt)
        reworded = {rewrite.section: rewrite.accept(reply) for rewrite, reply in replies.items()}
        sections = [reworded.get(section) or section for section in self._sections]
        parts = [self._part(section, rank) for rank, section in enumerate(sections)]
        fitted = fit(parts, self._target, self._measure, self._separator)
        kept, rewritten = [], []
        for original, section, text in zip(self._sections, sections, fitted.texts, strict=True):
            kept += [section._replace(text=text)] if text else []
            # The model's words may have given way to the module's own short form, or to nothing.
            rewritten += [section.name] if section != original and not original.short.startswith(text) else []
        if not failure and (refused := [old.name for old, new in reworded.items() if new is None]):
            failure = f"Its wording of {', '.join(refused)} was incomplete, no shorter, or changed code or headings."
        prompt = Prompt(fitted.text, tuple(kept), self._prompt.verdicts)
        return Reduction(prompt, tuple(fitted.shortened), tuple(fitted.dropped), tuple(rewritten), failure)

    def _part(self, section: Section, rank: int) -> Part:
        if section in self._preserved:
            return Part(section.name, section.text, required=True)
        # A short form that someone wrote says more than the start of the long one.
        short = tidy(section.short)
        cut = partial(leading_statements, min(short or section.text, section.text, key=len))
        return Part(section.name, section.text, -rank, short=short or first_statement(section.text), cut=cut)


def _listed(given: list[str], text: str) -> list[str]:
    """`a, b` is two names, unless a heading reads so."""
    headings = set(map(folded, titles(text))) if given else set()
    return [name for entry in given for name in ([entry] if folded(entry) in headings else names(entry))]


def _preserved(prompt: Prompt, wanted: list[str]) -> set[Section]:
    """A name stands for each section that is called so, or has such a heading."""
    if not wanted:
        return set()
    labels = [(name, section) for section in prompt.sections for name in (section.name, *titles(section.text))]
    # A module that this build left out is no slip: there is just nothing of it to preserve.
    valid = [*(name for name, _ in labels), *(verdict.name for verdict in prompt.verdicts)]
    for name in wanted:
        if folded(name) not in map(folded, valid):
            raise PromptError(f"There is no section {name}. {suggest(name, reversed(valid))}")
    keys = set(map(folded, wanted))
    return {section for name, section in labels if folded(name) in keys}
