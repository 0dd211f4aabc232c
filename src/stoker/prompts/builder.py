"""Joining modules into a system prompt."""

from collections.abc import Iterable, Mapping

from stoker.prompts.builtin import MODULES
from stoker.prompts.context import Context, Environment, Module, Preset, Rules, Sandbox
from stoker.prompts.errors import ModuleError, PromptError, describe, suggest
from stoker.prompts.markdown import close_fence, trim
from stoker.prompts.metadata import Kind, checked
from stoker.prompts.presets import Presets
from stoker.prompts.prompt import SEPARATOR, Prompt, Section, Verdict, folded
from stoker.prompts.texts import Texts
from stoker.prompts.tools import Tool, as_tool


class Builder:
    """Starts with the built-in modules and presets. Changes affect this builder only."""

    def __init__(self, texts: Texts | None = None) -> None:
        self.texts = texts or Texts()
        self.presets = Presets()
        self._modules: dict[str, Module] = {}
        self._disabled: set[str] = set()
        self._kinds: dict[str, Kind] = {}
        for module in MODULES:
            self.add(module)

    @property
    def modules(self) -> list[Module]:
        """By priority. Equals keep the order in which they were added."""
        return sorted(self._modules.values(), key=lambda module: module.priority)

    def module(self, name: str) -> Module:
        if folded(name) not in self._modules:
            raise PromptError(f"There is no module {name}. {suggest(name, (module.name for module in self.modules))}")
        return self._modules[folded(name)]

    def add(self, module: Module) -> None:
        """Add a module, or replace the one with its name. Either way it is enabled."""
        if not isinstance(module.priority, int) or not 0 <= module.priority <= 100:
            raise PromptError(f"Module {module.name} has the priority {module.priority!r}. Use one from 0 to 100.")
        self._modules[folded(module.name)] = module
        self._disabled.discard(folded(module.name))
        # A replaced module's keys stay valid, since presets set them.
        self._kinds = {**module.keys, **self._kinds}

    def disable(self, *names: str) -> None:
        self._disabled.update(folded(self.module(name).name) for name in names)

    def build(
        self,
        preset: Preset | str,
        metadata: Mapping[str, object] | None = None,
        *,
        agent: str = "",
        environment: Environment | None = None,
        sandbox: Sandbox | None = None,
        tools: Iterable[Tool | str] | None = None,
        rules: Rules | None = None,
    ) -> Prompt:
        """The system prompt of a preset. `metadata` adds to the preset's own; `sandbox` and `tools` replace its own."""
        template = self.presets.get(preset) if isinstance(preset, str) else preset
        context = Context(
            agent=agent,
            template=template,
            environment=environment,
            sandbox=sandbox or template.sandbox,
            tools=tuple(dict.fromkeys(map(as_tool, template.tools if tools is None else tools))),
            metadata=checked({**template.metadata, **(metadata or {})}, self._kinds),
            rules=rules,
            texts=self.texts,
        )
        sections, verdicts = [], []
        for module in self.modules:
            try:
                section, reason = self._run(module, context)
            except Exception as error:
                remedy = "" if isinstance(error, PromptError) else " Correct it or disable it."
                raise ModuleError(module.name, describe(error) + remedy) from error
            sections += [section] if section else []
            verdicts.append(Verdict(module.name, module.priority, section is not None, reason, module.origin))
        return Prompt(SEPARATOR.join(section.text for section in sections), tuple(sections), tuple(verdicts))

    def _run(self, module: Module, context: Context) -> tuple[Section | None, str]:
        if folded(module.name) in self._disabled:
            return None, "disabled"
        if module.condition and not module.condition(context):
            return None, f"needs {module.needs}"
        text = _checked_text(module.build(context))
        if not text:
            return None, "has nothing to say"
        short = _checked_text(module.short(context)) if module.short else ""
        section = Section(module.name, text, module.priority, "" if short == text else short)
        return section, f"has {module.needs}" if module.condition else "always"


def _checked_text(text: object) -> str:
    if not isinstance(text, str):
        raise PromptError(f"it gave {type(text).__name__}, not text. Return a string; an empty one leaves it out.")
    return trim(close_fence(text))
