"""One run of a command: what it was given, and what it may use."""

from collections.abc import Callable
from dataclasses import dataclass, field

from lsprotocol import types as lsp

from stoker.base.positions import Position
from stoker.frontends.lsp.document import Document
from stoker.frontends.lsp.editor import Editor
from stoker.frontends.lsp.findings import Findings
from stoker.frontends.lsp.projects import Home, Projects
from stoker.frontends.rpc.link import Data
from stoker.protocol.events import Shape


class Span(Shape):
    start: Position
    end: Position


class Argument(Shape):
    uri: str
    range: Span | None = None
    """In the editor's encoding. With none, the whole file is meant."""
    instruction: str = ""
    finding: int | None = None


@dataclass(frozen=True)
class Job:
    editor: Editor
    projects: Projects
    findings: Findings
    argument: Argument
    label: str
    watch: Callable[[Data], None]
    news: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """Both are told as one message when all is over, since some editors show only the last, and progress wipes it."""

    @property
    def document(self) -> Document:
        return self.projects.document(self.argument.uri)

    @property
    def home(self) -> Home:
        return self.projects.home(self.argument.uri)

    @property
    def span(self) -> lsp.Range | None:
        given = self.argument.range
        return lsp.Range(*(lsp.Position(at.line, at.character) for at in (given.start, given.end))) if given else None

    async def ask(self, command: str, span: lsp.Range | None, **data: object) -> Data:
        return self.told(await self.projects.ask(command, self.document, span, data, self.watch))

    def told(self, result: Data) -> Data:
        self.news.extend(result.get("notices", ()))
        return result

    def report(self) -> None:
        if message := " ".join(dict.fromkeys([*self.warnings, *self.news])):
            self.editor.tell(message, lsp.MessageType.Warning if self.warnings else lsp.MessageType.Info)
