"""Modules and presets that are written as Markdown with front matter."""

import re
from collections.abc import Callable, Iterable, Mapping

from stoker.prompts.builder import Builder
from stoker.prompts.builtin import MODULES
from stoker.prompts.context import FACTS, Context, Module, Preset, Sandbox
from stoker.prompts.errors import PromptError, is_near_miss, suggest
from stoker.prompts.front_matter import split_front_matter
from stoker.prompts.metadata import Kind, flag, names, whole_number
from stoker.prompts.prompt import DEFAULT_PRIORITY, folded
from stoker.prompts.template import Template
from stoker.prompts.tools import KNOWN_TOOLS, as_tool

_MODULE_FIELDS = ("name", "description", "priority", "condition", "short", "template", "enabled")


def load_module(builder: Builder, source: str, name: str, origin: str = "") -> None:
    """Add, replace or disable the module that `source` describes. `origin` is what messages call the file."""
    origin = origin or name
    try:
        fields, body = split_front_matter(source)
        for field in fields:
            if field not in _MODULE_FIELDS:
                choices = f"{suggest(field, _MODULE_FIELDS)} The fields are {', '.join(_MODULE_FIELDS)}."
                raise PromptError(f"a module has no field {field}. {choices}")
        given = {field: value for field, value in fields.items() if value}
        name = given.get("name", name)
        if body.strip() or given.keys() - {"name", "description"}:
            builder.add(_module(builder, name, given, body, origin))
        if not flag("enabled", given.get("enabled", True)):
            builder.disable(name)
    except PromptError as error:
        raise PromptError(f"{origin}: {error}") from None


def load_preset(builder: Builder, source: str, id: str, origin: str = "") -> None:
    """Register the preset that `source` describes. Fields other than `tools` and `sandbox` are its metadata."""
    try:
        fields, body = split_front_matter(source)
        tools = tuple(map(as_tool, names(fields.pop("tools", ""))))
        if not body.strip():
            raise PromptError("the preset has no prompt. Write one below the front matter.")
    except PromptError as error:
        raise PromptError(f"{origin or id}: {error}") from None
    kind = fields.pop("sandbox", "")
    builder.presets.register(Preset(id, body.strip("\n"), tools, fields, Sandbox(kind) if kind else None))


def _module(builder: Builder, name: str, fields: Mapping[str, str], body: str, origin: str) -> Module:
    """What the file does not say is taken from the module that it replaces."""
    replaced = next((module for module in builder.modules if folded(module.name) == folded(name)), None)
    if replaced is None and not body.strip():
        builder.module(name)  # raises, with the nearest name
    module = replaced or Module(name, DEFAULT_PRIORITY, lambda context: "")
    is_template = flag("template", fields.get("template", False))
    read: list[str] = []

    def text(source: str) -> Callable[[Context], str]:
        if not is_template:
            return lambda context: source
        template = Template(source, origin)
        read.extend(template.names)
        return lambda context: template.render(context.variables)

    if body.strip():
        module = module._replace(build=text(body), short=None)
    if "short" in fields:
        module = module._replace(short=text(fields["short"]))
    if "priority" in fields:
        module = module._replace(priority=whole_number("priority", fields["priority"]))
    if fields.get("condition", "").lower() in ("always", "true"):
        module = module._replace(condition=None)
    elif "condition" in fields:
        variable, condition = _condition(fields["condition"])
        read.append(variable)
        module = module._replace(condition=condition, needs=fields["condition"])
    return module._replace(keys={**_declared(read), **module.keys}, origin=origin)


def _condition(source: str) -> tuple[str, Callable[[Context], bool]]:
    found = re.fullmatch(r"(!|not\s+)?\s*([\w.]+)(?:\s*(!=|==?)\s*(.+))?", source)
    if not found:
        raise PromptError(f"the condition {source!r} cannot be read. Write KEY, !KEY or KEY=VALUE.")
    negation, variable, operator, wanted = found.groups()

    def holds(context: Context) -> bool:
        value = context.variables.get(variable)
        matches = str(value).lower() in map(str.lower, names(wanted)) if operator else bool(value)
        return matches != (bool(negation) != (operator == "!="))

    return variable, holds


def _declared(variables: Iterable[str]) -> dict[str, Kind]:
    """A module may bring keys of its own, but one that is nearly a built-in name would silently never be set."""
    known = [*FACTS, *(f"tools.{name}" for name in KNOWN_TOOLS), *(key for module in MODULES for key in module.keys)]
    own = [variable for variable in variables if variable not in known]
    for variable in own:
        if is_near_miss(variable, known):
            raise PromptError(f"there is no key {variable}. {suggest(variable, known)}")
    return {variable: object for variable in own if not variable.startswith("tools.")}
