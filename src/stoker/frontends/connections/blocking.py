"""A connection whose calls block. It imports little, so that a command starts quickly."""

from collections.abc import Generator, Mapping
from pathlib import Path
from queue import SimpleQueue

from stoker.frontends.connections.reconnecting import Inboxes, ReconnectingLink, Warn, init_data
from stoker.frontends.rpc.link import Data, data_of, is_final, join_frames


class Connection:
    """For one thread, which may make a request while another streams. A failure raises `StokerError`."""

    def __init__(self, project: Path, name: str, env: Mapping[str, str], use_daemon: bool, warn: Warn) -> None:
        self._inboxes = Inboxes()
        self.link = ReconnectingLink(init_data(project, env, clientName=name), use_daemon, warn, self._inboxes.deliver)

    def stream(self, command: str, data: Data | None = None, **fields: object) -> Generator[Data, None, None]:
        """The `data` of each frame, the final one last. Closing the generator aborts the request."""
        request, inbox = self._inboxes.request(command, data, fields), SimpleQueue[Data]()
        with self._inboxes.listening(request, inbox.put, self.link.abort):
            self.link.send(request)
            while not is_final(frame := inbox.get()):
                yield data_of(frame)
        yield data_of(frame)

    def call(self, command: str, data: Data | None = None, **fields: object) -> Data:
        """The final frame's `data`, with any streamed text joined into it."""
        return join_frames(list(self.stream(command, data, **fields)))

    def close(self) -> None:
        """Hang up, which aborts whatever is still running."""
        self.link.close()
