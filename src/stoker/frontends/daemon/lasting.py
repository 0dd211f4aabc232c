"""A connection to the engine that outlasts the daemon."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from stoker.frontends.daemon.finding import own_folder, reach_engine
from stoker.frontends.rpc.connection import Connection


class LastingConnection:
    def __init__(
        self, project: Path, name: str, env: Mapping[str, str], use_daemon: bool, warn: Callable[[str], None]
    ) -> None:
        self._reach = partial(reach_engine, env, use_daemon, warn)
        self._init = {
            "projectPath": str(project),
            "clientName": name,
            "workingFolder": str(own_folder()),
            "env": dict(env),
        }
        self._held = ExitStack()
        self._connection: Connection | None = None

    def get(self) -> Connection:
        """Connected and in the project; anew if the daemon has gone since the last request."""
        if self._connection is None or not self._connection.is_alive:
            self.close()
            link = self._held.enter_context(self._reach())
            connection = self._held.enter_context(closing(Connection(link.channel)))
            connection.call("ACTION:INIT", self._init)
            self._connection = connection
        return self._connection

    def close(self) -> None:
        self._connection = None
        self._held.close()
