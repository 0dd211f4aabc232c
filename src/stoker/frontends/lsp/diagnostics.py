"""Findings as diagnostics, which follow their lines as the text changes and go when those are edited."""

import asyncio
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from lsprotocol import types as lsp

from stoker.frontends.lsp.document import TextDocument
from stoker.frontends.lsp.editor import LspEditor
from stoker.frontends.rpc.link import Data
from stoker.workspace.changes.moving import is_touched, shift_of
from stoker.workspace.edits.hunks import hunks_between

SOURCE = "stoker"

_PAUSE_SECONDS = 0.2
_SEVERITIES = {
    "error": lsp.DiagnosticSeverity.Error,
    "warning": lsp.DiagnosticSeverity.Warning,
    "info": lsp.DiagnosticSeverity.Information,
}


class LocatedFinding(NamedTuple):
    key: int
    finding: Data
    span: lsp.Range

    @property
    def diagnostic(self) -> lsp.Diagnostic:
        finding = self.finding
        severity = _SEVERITIES[finding["severity"]]
        return lsp.Diagnostic(self.span, finding["message"], severity, code=finding["class"], source=SOURCE)


@dataclass
class _FindingBatch:
    """Findings, and the text that they were made in."""

    basis: TextDocument
    found: list[LocatedFinding]
    is_review: bool

    def in_text(self, lines: list[str]) -> Iterator[LocatedFinding]:
        hunks = hunks_between(self.basis.lines, lines) if self.found else []
        for one in self.found:
            start, end = one.span.start, one.span.end
            if not is_touched(hunks, start.line, end.line):
                down = shift_of(hunks, start.line)
                ends = (lsp.Position(at.line + down, at.character) for at in (start, end))
                yield one._replace(span=lsp.Range(*ends))


@dataclass
class _FileFindings:
    now: TextDocument
    batches: list[_FindingBatch] = field(default_factory=list)
    pending: asyncio.TimerHandle | None = None

    def located(self) -> list[LocatedFinding]:
        return [one for batch in self.batches for one in batch.in_text(self.now.lines)]


class Diagnostics:
    def __init__(self, editor: LspEditor) -> None:
        self._editor = editor
        self._files: dict[str, _FileFindings] = {}
        self._keys = itertools.count(1)

    def add(
        self, basis: TextDocument, now: TextDocument, findings: list[Data], *, is_review: bool = False
    ) -> list[LocatedFinding]:
        """Gives those whose lines are still there."""
        file = self._files.setdefault(now.uri, _FileFindings(now))
        found = [LocatedFinding(next(self._keys), one, basis.from_engine(one["range"])) for one in findings]
        file.now = now
        file.batches.append(batch := _FindingBatch(basis, found, is_review))
        self._publish(file)
        return list(batch.in_text(now.lines))

    def at(self, uri: str, span: lsp.Range | None = None) -> list[LocatedFinding]:
        """Those on these lines, or all of the file's."""
        found = self._files[uri].located() if uri in self._files else []
        return [
            one
            for one in found
            if span is None or (one.span.start.line <= span.end.line and span.start.line <= one.span.end.line)
        ]

    def remove(self, uri: str, gone: list[LocatedFinding]) -> None:
        if file := self._files.get(uri):
            keys = {one.key for one in gone}
            for batch in file.batches:
                batch.found = [one for one in batch.found if one.key not in keys]
            file.batches = [batch for batch in file.batches if batch.found]
            self._publish(file)

    def reviewed(self) -> dict[str, list[LocatedFinding]]:
        """What earlier reviews found, by file."""
        return {
            uri: [one for batch in file.batches if batch.is_review for one in batch.found]
            for uri, file in self._files.items()
        }

    def follow(self, document: TextDocument) -> None:
        """After each change."""
        file = self._files.get(document.uri)
        if file and file.batches:
            file.now = document
            if file.pending:
                file.pending.cancel()
            file.pending = asyncio.get_running_loop().call_later(_PAUSE_SECONDS, self._publish, file)

    def _publish(self, file: _FileFindings) -> None:
        diagnostics = [one.diagnostic for one in file.located()]
        self._editor.server.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(file.now.uri, diagnostics))
