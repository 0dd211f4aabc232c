"""What can go wrong while building a prompt."""

from collections.abc import Iterable

_LONGEST_LIST = 300


class PromptError(Exception):
    """Bad input to the library. The message names the cause and the remedy."""


class TemplateError(PromptError):
    """A template cannot be parsed or rendered."""

    def __init__(self, template: str, line: int, column: int, problem: str) -> None:
        super().__init__(f"Template {template}, line {line}, column {column}: {problem}")
        self.template, self.line, self.column = template, line, column


class ModuleError(PromptError):
    """A module's condition or build function failed."""

    def __init__(self, module: str, problem: str) -> None:
        super().__init__(f"Module {module} failed: {problem}")
        self.module = module


class BudgetError(PromptError):
    """The parts that must stay are larger than the budget."""

    def __init__(self, names: Iterable[str], needed: int, budget: int, unit: str = "") -> None:
        self.names, self.needed, self.budget = tuple(names), needed, budget
        super().__init__(
            f"The preserved sections alone ({', '.join(self.names)}) need {f'{needed} {unit}'.strip()}, "
            f"but the limit is {budget}. Raise the limit or preserve less."
        )


def suggest(wrong: str, valid: Iterable[str]) -> str:
    """A sentence that names the valid choice nearest to a mistyped one; with none near, the choices."""
    from difflib import get_close_matches

    wrong, by_folded = wrong.lower(), {name.lower(): name for name in valid}
    by_ending = {name.replace("/", ".").rpartition(".")[2]: name for name in reversed(by_folded)}
    near = (
        get_close_matches(wrong, by_folded, n=1, cutoff=0.65)
        or [by_ending[ending] for ending in get_close_matches(wrong, by_ending, n=1, cutoff=0.75)]
        or sorted((name for name in by_folded if len(wrong) > 2 and wrong in name), key=len)
    )
    if near:
        return f"Did you mean {by_folded[near[0]]}?"
    if len(choices := ", ".join(by_folded.values())) > _LONGEST_LIST:
        return "Check its spelling."
    return f"Choose from: {choices}." if choices else "There are none to choose from."


def is_near_miss(word: str, valid: Iterable[str]) -> bool:
    """Where any word is allowed: whether this one is so like a meaningful one that it must be a slip."""
    choices = list(valid)
    if word in choices:
        return False
    from difflib import get_close_matches

    return bool(get_close_matches(word.lower(), [choice.lower() for choice in choices], n=1, cutoff=0.85))


def describe(error: Exception) -> str:
    """What a user's own code raised, as a sentence."""
    return str(error) if isinstance(error, PromptError) else f"{type(error).__name__}: {str(error).rstrip('.')}."
