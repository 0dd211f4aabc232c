"""RAG:INDEX and RAG:STATUS."""

from typing import TYPE_CHECKING, Literal

from stoker.base.errors import StokerError
from stoker.call import Call, ModelParams
from stoker.context.search.embeddings import Embeddings
from stoker.protocol.command import Nothing, command
from stoker.protocol.events import Shape
from stoker.protocol.shapes import SkippedFile

if TYPE_CHECKING:
    from stoker.models.model import Model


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
        call.index.start_afresh()
    await call.index.refresh(call.emit)
    embeddings = call.workspace.kept(Embeddings)
    if model := await embedding_model(call):
        await embeddings.update(call.view().snapshot, model, call.emit)
    status = _status(call)
    if status.embedding and embeddings.problem:
        call.notify(f"{status.embedding.missing} files are not embedded; keyword search works. {embeddings.problem}")
    if call.index.store.problem:
        call.notify(call.index.store.problem)
    return status


@command("RAG:STATUS")
async def status(call: Call, params: Nothing) -> IndexStatus:
    """What is indexed and what was skipped. It starts no work."""
    return _status(call)


async def embedding_model(call: Call) -> "Model | None":
    if not call.configuration.endpoint("embedding").model:
        return None
    try:
        return await call.model("embedding", ModelParams())
    except StokerError as error:
        call.workspace.kept(Embeddings).problem = str(error)
        return None


def _status(call: Call) -> IndexStatus:
    index, embeddings = call.index, call.workspace.kept(Embeddings)
    embedding = None
    if name := call.configuration.endpoint("embedding").model:
        embedded, missing = embeddings.counts(call.view().snapshot, embeddings.model_name or name)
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
