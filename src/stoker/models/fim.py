"""Fill-in-the-middle formats, as data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from stoker.models.messages import Continuation


class Excerpt(NamedTuple):
    """Text from another file, to go before the one being completed."""

    path: str
    text: str


@dataclass(frozen=True)
class FimFormat:
    layout: str
    """Where `{others}`, this file's `{heading}`, its `{prefix}` and its `{suffix}` go."""
    heading: str = "{comment} {path}\n"
    ends: tuple[str, ...] = ()
    """Tokens that end a suggestion, the likeliest first: some servers take only four."""
    noise: tuple[str, ...] = ()
    """Tokens to remove from a suggestion, which goes on after them."""
    models: str = ""
    """Matches the names of the models that use this format."""
    server_side: bool = False
    """The suffix travels apart, and the server adds the tokens."""

    @property
    def takes_suffix(self) -> bool:
        return self.server_side or "{suffix}" in self.layout

    def render(
        self, others: Sequence[Excerpt], path: str, prefix: str, suffix: str, *, comment: str, max_tokens: int
    ) -> Continuation:
        def heading(name: str) -> str:
            return self.heading.format(comment=comment, path=self._defuse(name))

        prompt = self.layout.format(
            others="".join(f"{heading(other.path)}{self._defuse(other.text).rstrip()}\n\n" for other in others),
            heading=heading(path),
            prefix=self._defuse(prefix),
            suffix=self._defuse(suffix),
        )
        return Continuation(prompt, max_tokens, self.ends, suffix if self.server_side else None)

    def _defuse(self, text: str) -> str:
        """A server would read a control token in the user's code as ours, so break it with a zero-width space."""
        for token in self.ends:
            text = text.replace(token, f"{token[0]}\u200b{token[1:]}")
        return text


_PIPED = ("<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>")

FORMATS = {
    "qwen": FimFormat(
        "{others}{heading}<|fim_prefix|>{prefix}<|fim_suffix|>{suffix}<|fim_middle|>",
        "<|file_sep|>{path}\n",
        ("<|endoftext|>", "<|file_sep|>", "<|fim_pad|>", "<|im_end|>", "<|im_start|>", "<|repo_name|>", *_PIPED),
        noise=("<|cursor|>",),
        models=r"qwen.*coder|codeqwen",
    ),
    "deepseek": FimFormat(
        "<｜fim▁begin｜>{others}{heading}{prefix}<｜fim▁hole｜>{suffix}<｜fim▁end｜>",
        ends=("<｜end▁of▁sentence｜>", "<|EOT|>", "<｜fim▁begin｜>", "<｜fim▁hole｜>", "<｜fim▁end｜>"),
        models=r"deepseek.?coder",
    ),
    "starcoder2": FimFormat(
        "{others}{heading}<fim_prefix>{prefix}<fim_suffix>{suffix}<fim_middle>",
        "<file_sep>{path}\n",
        ("<file_sep>", "<|endoftext|>", "<fim_prefix>", "<fim_suffix>", "<fim_middle>", "<fim_pad>"),
        models=r"starcoder",
    ),
    "codellama": FimFormat(
        "<PRE> {others}{heading}{prefix} <SUF>{suffix} <MID>",
        ends=(" <EOT>", "<EOT>", "<PRE>", "<SUF>", "<MID>"),
        models=r"code.?llama",
    ),
    "codestral": FimFormat(
        "[SUFFIX]{suffix}[PREFIX]{others}{heading}{prefix}",
        "+++++ {path}\n",
        ("[PREFIX]", "[SUFFIX]", "\n+++++ "),  # not its `</s>`, which is also HTML: servers stop at the token
        models=r"codestral",
    ),
    "codegemma": FimFormat(
        "{others}{heading}<|fim_prefix|>{prefix}<|fim_suffix|>{suffix}<|fim_middle|>",
        "<|file_separator|>{path}\n",
        ("<|file_separator|>", "<eos>", "<end_of_turn>", *_PIPED),
        models=r"codegemma",
    ),
    "plain": FimFormat("{others}{heading}{prefix}", ends=("<|endoftext|>", "<|im_end|>", "<|im_start|>")),
    "suffix": FimFormat("{others}{heading}{prefix}", server_side=True),
}

TELLING_TOKENS = {
    "codegemma": "<|file_separator|>",
    "qwen": "<|fim_middle|>",
    "deepseek": "<｜fim▁hole｜>",
    "starcoder2": "<fim_middle>",
    "codellama": "<MID>",
    "codestral": "[SUFFIX]",
}
"""A vocabulary that has one of these as a single token uses that format. The first match wins."""


def format_for_name(model: str) -> str | None:
    return next((name for name, fim in FORMATS.items() if fim.models and re.search(fim.models, model, re.I)), None)
