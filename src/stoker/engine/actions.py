"""The commands that are about the connection itself."""

import time
from pathlib import Path

from stoker import __version__
from stoker.base.command import Nothing, Order, RequestId, command
from stoker.base.errors import BadRequest, NotFound
from stoker.base.events import Shape
from stoker.base.textfile import check_size
from stoker.engine.client_state import ClientCall
from stoker.workspace.view import OpenFile


class InitParams(Shape):
    project_path: str
    client_name: str = ""
    working_folder: str | None = None
    """The client's own; relative paths in its settings start here."""
    env: dict[str, str] | None = None
    """The client's environment, which then applies to its requests instead of the engine's."""


class Initialised(Shape):
    project_path: str


@command("ACTION:INIT", Order.INLINE)
async def init(call: ClientCall, params: InitParams) -> Initialised:
    """Choose the project, which need not be a git repository. Until then it is the engine's working folder."""
    client = call.client
    working_folder = Path(params.working_folder or client.working_folder)
    project = working_folder / params.project_path
    if not project.is_dir():
        raise NotFound(f"There is no folder {params.project_path}. Give the project's folder as `projectPath`.")
    if project.resolve() != client.project:
        client.open_documents.clear()
    client.project, client.working_folder = project.resolve(), working_folder
    client.name = params.client_name[:80] or client.name
    if params.env is not None:
        client.env = params.env
    return Initialised(project_path=str(client.project))


@command("ACTION:OPEN_DOCUMENT", Order.INLINE)
async def open_document(call: ClientCall, params: Nothing) -> Nothing:
    """Use `content` for `path` instead of the disk, in this client's requests. Send it again after a change."""
    path, content = call.request.path, call.request.content
    if not path or content is None:
        raise BadRequest("ACTION:OPEN_DOCUMENT needs the file and its text. Give `path` and `content`.")
    name = call.workspace.name_of(path)
    check_size(len(content), name)
    earlier = call.client.open_documents.pop(name, None)  # the most recently touched stands last
    call.client.open_documents[name] = OpenFile(name, content, earlier)
    return Nothing()


@command("ACTION:CLOSE_DOCUMENT", Order.INLINE)
async def close_document(call: ClientCall, params: Nothing) -> Nothing:
    """Go back to the disk for `path`."""
    call.client.open_documents.pop(call.workspace.name_of(call.request.path or ""), None)
    return Nothing()


class AbortParams(Shape):
    request_id: RequestId


class Aborted(Shape):
    aborted: bool
    """False if the request had already ended."""


@command("ACTION:ABORT", Order.INLINE, aliases=("ABORT",))
async def abort(call: ClientCall, params: AbortParams) -> Aborted:
    """End one of this client's requests with 499, and close its model's stream."""
    return Aborted(aborted=await call.client.requests.abort(params.request_id))


class ClientReport(Shape):
    name: str
    project: str


class EngineStatus(Shape):
    version: str = __version__
    pid: int
    uptime_seconds: int
    clients: list[ClientReport]
    """Beside the one that asks."""
    workspaces: list[str]
    """The projects in memory."""


@command("ACTION:STATUS", Order.INLINE)
async def status(call: ClientCall, params: Nothing) -> EngineStatus:
    """Who uses this engine, and for which projects."""
    engine = call.engine
    others = [client for client in engine.clients if client is not call.client]
    return EngineStatus(
        pid=engine.pid,
        uptime_seconds=int(time.monotonic() - engine.started),
        clients=[ClientReport(name=client.name, project=str(client.project)) for client in others],
        workspaces=[str(root) for root, workspace in engine.workspaces.items() if workspace.is_indexed],
    )


class StopParams(Shape):
    when_idle: bool = False
    """Let its other clients and its jobs finish first."""


class Stopping(Shape):
    stopping: bool
    """False if it will stop only later."""


@command("ACTION:STOP", Order.INLINE)
async def stop(call: ClientCall, params: StopParams) -> Stopping:
    """Stop the engine. Running requests end with 499."""
    engine = call.engine
    engine.is_retiring = True
    if not (params.when_idle and (len(engine.clients) > 1 or engine.has_job)):
        engine.stopping.set()
    return Stopping(stopping=engine.stopping.is_set())
