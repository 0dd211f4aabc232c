"""Modular system prompts, templates and budgets. Stands alone: it is handed data and callables.

>>> prompt = Builder().build("general-assistant", {"enable_security": True})
>>> [section.name for section in prompt.sections]
['base', 'tools_manual', 'security']
"""

from stoker.prompts.analysis import Difference, Size, Stats, analyze, diff
from stoker.prompts.builder import Builder
from stoker.prompts.compression import Reduction, compress, optimize
from stoker.prompts.context import Context, Environment, Preset, Rules, Sandbox
from stoker.prompts.definitions import load_module, load_preset
from stoker.prompts.errors import BudgetError, ModuleError, PromptError, TemplateError
from stoker.prompts.fitting import Fitted, Part, fit, leading_lines, share, trailing_lines
from stoker.prompts.module import Module
from stoker.prompts.presets import Presets
from stoker.prompts.prompt import Prompt, Section, Verdict
from stoker.prompts.quoting import quote
from stoker.prompts.template import Template
from stoker.prompts.texts import Texts, choose_language
from stoker.prompts.tokens import estimate_tokens
from stoker.prompts.tools import Tool

__all__ = [
    "BudgetError",
    "Builder",
    "Context",
    "Difference",
    "Environment",
    "Fitted",
    "Module",
    "ModuleError",
    "Part",
    "Preset",
    "Presets",
    "Prompt",
    "PromptError",
    "Reduction",
    "Rules",
    "Sandbox",
    "Section",
    "Size",
    "Stats",
    "Template",
    "TemplateError",
    "Texts",
    "Tool",
    "Verdict",
    "analyze",
    "choose_language",
    "compress",
    "diff",
    "estimate_tokens",
    "fit",
    "leading_lines",
    "load_module",
    "load_preset",
    "optimize",
    "quote",
    "share",
    "trailing_lines",
]
