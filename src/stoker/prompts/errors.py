"""What can go wrong while building a prompt."""

from collections.abc import Iterable


class PromptError(Exception):
    """Bad input to the library. The message names the cause and the remedy."""


class TemplateError(PromptError):
    """A template cannot be parsed or rendered."""

    def __init__(self, template: str, line: int, column: int, problem: str) -> None:
        super().__init__(f"Template {template}, line {line}, column {column}: {problem}")
        self.template, self.line, self.column = template, line, column


class BudgetError(PromptError):
    """The parts that must stay are larger than the budget."""

    def __init__(self, names: Iterable[str], needed: int, budget: int) -> None:
        super().__init__(
            f"What must be kept ({', '.join(names)}) needs {needed}, but the limit is {budget}. "
            "Raise the limit or keep less."
        )
        self.needed, self.budget = needed, budget


def suggest(wrong: str, valid: Iterable[str]) -> str:
    """A sentence that names the valid choice nearest to a mistyped one."""
    from difflib import get_close_matches

    by_folded = {name.lower(): name for name in valid}
    nearest = get_close_matches(wrong.lower(), by_folded, n=1, cutoff=0)
    return f"Did you mean {by_folded[nearest[0]]}?" if nearest else "There are none to choose from."
