"""Templates, token estimates and budgets. Stands alone: it is handed data and callables."""

from stoker.prompts.errors import BudgetError, PromptError, TemplateError
from stoker.prompts.fitting import Fitted, Part, fit, leading_lines, share, trailing_lines
from stoker.prompts.quoting import quote
from stoker.prompts.template import Template
from stoker.prompts.texts import Texts, choose_language
from stoker.prompts.tokens import estimate_tokens

__all__ = [
    "BudgetError",
    "Fitted",
    "Part",
    "PromptError",
    "Template",
    "TemplateError",
    "Texts",
    "choose_language",
    "estimate_tokens",
    "fit",
    "leading_lines",
    "quote",
    "share",
    "trailing_lines",
]
