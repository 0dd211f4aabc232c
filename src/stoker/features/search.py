"""Indexing and code search."""

from typing import Literal

from stoker.call import Call
from stoker.context.search.embeddings import Embeddings
from stoker.context.search.search import SearchParams, SearchResult
from stoker.index.project import Project
from stoker.protocol.command import Nothing, command
from stoker.protocol.events import Shape
from stoker.protocol.shapes import SkippedFile


class EmbeddingStatus(Shape):
    model: str
    embedded: int
    missing: int
    """Both count files."""
    problem: str


class IndexStatus(Shape):
    state: Literal["ready", "degraded", "indexing", "incomplete"]
    """`degraded`: keyword search is ready, but embedding failed. `incomplete`: not yet run, or cancelled."""
    files: int
    chunks: int
    pending: int
    skipped: list[SkippedFile]
    embedding: EmbeddingStatus | None


class IndexParams(Shape):
    rebuild: bool = False


@command("RAG:INDEX")
async def index(call: Call, params: IndexParams) -> IndexStatus:
    """Bring the index up to date. Aborting keeps what was done; it goes on from there next time."""
    if params.rebuild:
        call.project.index.reset()
    await call.project.index.refresh(call.emit)
    embeddings = call.workspace.kept(Embeddings)
    if model := await call.search.embedding_model():
        await embeddings.update(call.project.view().snapshot, model, call.emit)
    status = _status(call.project)
    if status.embedding and embeddings.problem:
        call.notify(f"{status.embedding.missing} files are not embedded; keyword search works. {embeddings.problem}")
    if call.project.index.store.problem:
        call.notify(call.project.index.store.problem)
    return status


@command("RAG:STATUS")
async def status(call: Call, params: Nothing) -> IndexStatus:
    """What is indexed and what was skipped. It starts no work."""
    return _status(call.project)


@command("RAG:SEARCH")
async def search(call: Call, params: SearchParams) -> SearchResult:
    """Find code by description, symbol or snippet."""
    return await call.search.find(params)


def _status(project: Project) -> IndexStatus:
    index, embeddings = project.index, project.workspace.kept(Embeddings)
    embedding = None
    if name := project.configuration.endpoint("embedding").model:
        embedded, missing = embeddings.counts(project.view().snapshot, embeddings.model_name or name)
        embedding = EmbeddingStatus(model=name, embedded=embedded, missing=missing, problem=embeddings.problem)
    state: Literal["ready", "degraded", "indexing", "incomplete"]
    if index.is_current:
        state = "degraded" if embedding and embedding.problem else "ready"
    else:
        state = "indexing" if index.is_refreshing else "incomplete"
    files = index.files.values()
    skipped = sorted((facts.path, facts.skipped) for facts in files if facts.skipped)
    return IndexStatus(
        state=state,
        files=len(files) - len(skipped),
        chunks=sum(facts.chunk_count for facts in files),
        pending=index.pending,
        skipped=[SkippedFile(path=path, reason=reason) for path, reason in skipped],
        embedding=embedding,
    )
