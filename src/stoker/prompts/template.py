"""The template language: `$[name]$` substitutes, `$IF:flag[ … ]$` and `$IF:!flag[ … ]$` choose."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from stoker.prompts.errors import TemplateError, suggest

_NAME = r"[^\W\d][\w.]*"
_MARKUP = re.compile(
    rf"""
      \$\[(?P<variable>{_NAME})\]\$
    | \$IF:(?P<negated>!?)(?P<flag>{_NAME})\[
    | (?P<close>\]\$)(?!\[{_NAME}\]\$|IF:)  # in `a[0]$[x]$` the dollar opens a variable
    | (?P<broken>\$\[|\$IF:)
    """,
    re.VERBOSE,
)


class _Variable(NamedTuple):
    name: str
    offset: int


class _Condition(NamedTuple):
    flag: str
    negated: bool
    end: int  # the step after its body


_Step = str | _Variable | _Condition


class Template:
    """A parsed template. Inserted values are never expanded again."""

    def __init__(self, source: str, name: str = "<text>") -> None:
        self.source, self.name = source, name
        self._steps = self._parse()

    @property
    def names(self) -> list[str]:
        """The variables and flags that it reads."""
        markup = (step for step in self._steps if not isinstance(step, str))
        return [step.name if isinstance(step, _Variable) else step.flag for step in markup]

    def render(self, values: Mapping[str, object]) -> str:
        """Fill the template in. A flag is set when its value is true; a missing flag is unset."""
        pieces: list[str] = []
        position = 0
        while position < len(self._steps):
            step = self._steps[position]
            position += 1
            if isinstance(step, str):
                pieces.append(step)
            elif isinstance(step, _Variable):
                pieces.append(self._value(step, values))
            elif bool(values.get(step.flag)) == step.negated:
                position = step.end
        return "".join(pieces)

    def _parse(self) -> list[_Step]:
        steps: list[_Step] = []
        unclosed: list[tuple[int, re.Match[str]]] = []
        position = 0
        for found in _MARKUP.finditer(self.source):
            if found["close"] and not unclosed:
                continue  # plain text, such as the end of a regular expression
            steps.append(self.source[position : found.start()])
            position = found.end()
            if found["variable"]:
                steps.append(_Variable(found["variable"], found.start()))
            elif found["flag"]:
                unclosed.append((len(steps), found))
                steps.append("")  # becomes the condition once its end is known
            elif found["close"]:
                index, opening = unclosed.pop()
                steps[index] = _Condition(opening["flag"], bool(opening["negated"]), len(steps))
            else:
                form = "$[name]$" if found["broken"] == "$[" else "$IF:flag[ … ]$"
                raise self._error(found.start(), f"{found['broken']} is not complete. Write it as {form}.")
        if unclosed:
            opening = unclosed[-1][1]
            raise self._error(opening.start(), f"{opening.group()} is never closed. End it with ]$.")
        return [*steps, self.source[position:]]

    def _value(self, variable: _Variable, values: Mapping[str, object]) -> str:
        if variable.name not in values:
            problem = f"there is no variable {variable.name}. {suggest(variable.name, values)}"
            raise self._error(variable.offset, problem)
        value = values[variable.name]
        return "" if value is None else str(value)

    def _error(self, offset: int, problem: str) -> TemplateError:
        line = self.source.count("\n", 0, offset) + 1
        return TemplateError(self.name, line, offset - self.source.rfind("\n", 0, offset), problem)
