"""Semantic search, where an embedding model is configured. It adds to keyword search, which never waits for it."""

from typing import TYPE_CHECKING

import msgspec

from stoker.base.errors import StokerError, UpstreamFailed
from stoker.base.shared_task import SharedTask
from stoker.index.analysis import FileFacts, Stamp
from stoker.index.store import Damaged
from stoker.index.view import IndexSnapshot
from stoker.prompts import leading_lines
from stoker.protocol.events import Emit, progress

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from stoker.index.tables import Scores, Tables
    from stoker.models.model import Model

_BATCH = 32
_MOST_TOKENS = 400  # small embedding models take 512


class _StoredVectors(msgspec.Struct, array_like=True):
    model: str
    stamp: Stamp
    vectors: bytes
    """float16, of length 1, one for each chunk."""


class Embeddings:
    """The vectors of one project."""

    def __init__(self) -> None:
        self.problem = ""
        """Why the last attempt failed, if it did."""
        self.model_name = ""
        self._known: dict[str, _StoredVectors] = {}
        self._updating: SharedTask[None] = SharedTask()
        self._matrix: tuple[object, NDArray[np.float32]] | None = None
        self._version = 0

    def counts(self, snapshot: IndexSnapshot, model: str) -> tuple[int, int]:
        """How many files have their vectors, and how many do not."""
        done = [self._vectors(snapshot, facts, model) is not None for facts in snapshot.files.values() if facts.chunks]
        return done.count(True), done.count(False)

    async def update(self, snapshot: IndexSnapshot, model: "Model", emit: Emit) -> None:
        try:
            await self._updating.join(lambda report: self._embed_missing(snapshot, model, report), emit)
        finally:
            await self._updating.cancel()

    def update_in_background(self, snapshot: IndexSnapshot, model: "Model") -> None:
        self._updating.start(lambda report: self._embed_missing(snapshot, model, report))

    async def similarities(self, snapshot: IndexSnapshot, tables: "Tables", model: "Model", query: str) -> "Scores":
        """By chunk; zero for one that has no vector yet."""
        import numpy as np

        [wanted] = _normalised(await model.embed([leading_lines(query, _MOST_TOKENS, model.abilities.count)]))
        identity = (tables, model.abilities.name, len(wanted), self._version)
        if self._matrix is None or self._matrix[0] != identity:
            matrix = np.zeros((len(tables.chunk_file), len(wanted)), np.float32)
            for facts, first in zip(tables.files, tables.first_chunk.tolist(), strict=True):
                vectors = np.frombuffer(self._vectors(snapshot, facts, model.abilities.name) or b"", np.float16)
                if len(vectors) == facts.chunk_count * len(wanted):
                    matrix[first : first + facts.chunk_count] = vectors.reshape(facts.chunk_count, -1)
            self._matrix = identity, matrix
        return np.asarray(self._matrix[1] @ wanted, np.float64)

    async def close(self) -> None:
        await self._updating.cancel()

    async def _embed_missing(self, snapshot: IndexSnapshot, model: "Model", emit: Emit) -> None:
        name = self.model_name = model.abilities.name
        missing = [file for file in snapshot.files.values() if file.chunks and not self._vectors(snapshot, file, name)]
        try:
            for done, facts in enumerate(missing):
                emit(progress("Embedding", done, len(missing), "files"))
                lines = snapshot.lines(facts.path)
                texts = ["\n".join([facts.path, *lines[start:end]]) for start, end in facts.chunk_lines()]
                texts = [leading_lines(text, _MOST_TOKENS, model.abilities.count) for text in texts]
                vectors = []
                for start in range(0, len(texts), _BATCH):
                    vectors += await model.embed(texts[start : start + _BATCH])
                stored = _StoredVectors(name, facts.stamp, _normalised(vectors).astype("float16").tobytes())
                snapshot.index.store.save_vectors(facts.path, msgspec.msgpack.encode(stored))
                self._known[facts.path] = stored
                self._version += 1
            self.problem = ""
        except Damaged:
            snapshot.index.reset()
        except StokerError as error:
            self.problem = str(error)

    def _vectors(self, snapshot: IndexSnapshot, facts: FileFacts, model: str) -> bytes | None:
        if facts.path not in self._known:
            try:
                self._known[facts.path] = msgspec.msgpack.decode(
                    snapshot.index.store.vectors(facts.path), type=_StoredVectors
                )
            except (Damaged, msgspec.DecodeError):
                self._known[facts.path] = _StoredVectors("", (), b"")
        stored = self._known[facts.path]
        return stored.vectors if (stored.model, stored.stamp) == (model, facts.stamp) else None


def _normalised(vectors: list[list[float]]) -> "NDArray[np.float32]":
    import numpy as np

    try:
        matrix = np.array(vectors, np.float32).reshape(len(vectors), len(vectors[0]))
    except (ValueError, TypeError):
        raise UpstreamFailed("The embeddings are not lists of numbers. Check embedding.model.") from None
    return np.asarray(matrix / np.linalg.norm(matrix, axis=1, keepdims=True).clip(1e-9), np.float32)
