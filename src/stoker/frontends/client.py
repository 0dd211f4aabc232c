"""The engine for Python programs: `stoker.Client`."""

import logging
import weakref
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from stoker.frontends.connections.blocking import Connection
from stoker.frontends.daemon.discovery import client_environment, wants_daemon


@dataclass(frozen=True)
class Source:
    """Lines that the model was shown, counted from 1."""

    path: str
    start_line: int
    end_line: int


@dataclass(frozen=True)
class Answer:
    text: str
    reasoning: str
    session_id: str
    sources: list[Source]
    truncated: bool
    notices: list[str]


@dataclass(frozen=True)
class Hit:
    path: str
    start_line: int
    end_line: int
    score: float
    text: str


@dataclass(frozen=True)
class Suggestion:
    text: str
    range: tuple[tuple[int, int], tuple[int, int]]
    """What `text` replaces: a line and a UTF-16 column at each end, counted from 0."""
    reason: str
    """Why there is no text, or why it was cut."""


@dataclass(frozen=True)
class Approval:
    """A tool call that waits for consent."""

    tool: str
    title: str
    diff: str
    warning: str = ""
    """Such as that there is no sandbox. It is the end of `title` too."""


@dataclass(frozen=True)
class AgentResult:
    answer: str
    run_id: str
    stop_reason: str
    """`done`, `steps`, `tokens`, `time`, `repeats` or `length`."""
    steps: int
    written: list[str]
    notices: list[str]


class Agent:
    """Made by `Client.agent`."""

    def __init__(self, client: "Client", preset: str, metadata: Mapping[str, object] | None) -> None:
        self._client, self._data = client, {"preset": preset, "metadata": dict(metadata or {})}
        described = client.call("AGENT:DESCRIBE", self._data)
        self.system_prompt: str = described["systemPrompt"]
        self.tools: list[str] = described["tools"]

    def run(
        self,
        task: str,
        *,
        allow: Sequence[str] = (),
        approve: Callable[[Approval], bool] | None = None,
        run_id: str | None = None,
    ) -> AgentResult:
        """What no rule in `allow` covers is put to `approve`, or else refused. `run_id` goes on with an earlier run."""
        rules = [allow] if isinstance(allow, str) else list(allow)
        data = self._data | {"inputText": task, "allow": rules, "interactive": bool(approve), "runId": run_id}
        with closing(self._client.stream("AGENT:RUN", data)) as frames:
            for frame in frames:
                if approve and (asked := frame.get("approval")):
                    title = "\n".join(filter(None, [asked["title"], asked["warning"]]))
                    answer = (
                        "once" if approve(Approval(asked["tool"], title, asked["diff"], asked["warning"])) else "no"
                    )
                    self._client.call("AGENT:APPROVE", {"approvalId": asked["approvalId"], "answer": answer})
        notices = frame.get("notices", [])
        return AgentResult(
            frame["answer"], frame["runId"], frame["stopReason"], frame["steps"], frame["written"], notices
        )


class Client:
    """One connection, for one thread. A failure raises `StokerError`, whose `code` is the protocol's.

    `env` is added to this process's environment. `daemon=False` runs the engine inside this process.
    """

    def __init__(
        self, project: str | Path = ".", *, env: Mapping[str, str] | None = None, daemon: bool | None = None
    ) -> None:
        whole_env = client_environment(env)
        use_daemon = wants_daemon(whole_env) if daemon is None else daemon
        warn = logging.getLogger("stoker").warning
        self._connection = Connection(Path(project).absolute(), "python", whole_env, use_daemon, warn)
        weakref.finalize(self, self._connection.link.hang_up).atexit = False  # for one that is dropped unclosed

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def ask(self, question: str, *, files: Path | Sequence[str | Path] = (), session_id: str | None = None) -> Answer:
        """Give an earlier answer's `session_id` to go on from it."""
        files = [files] if isinstance(files, str | Path) else files
        data = {"inputText": question, "places": [{"path": str(file)} for file in files]}
        result = self.call("TALK:ASK", data, sessionId=session_id)
        return Answer(
            text=result["text"],
            reasoning=result.get("reasonText", ""),
            session_id=result["sessionId"],
            sources=[Source(one["path"], one["startLine"], one["endLine"]) for one in result["sources"]],
            truncated=result["truncated"],
            notices=result.get("notices", []),
        )

    def search(self, query: str, *, limit: int = 10) -> list[Hit]:
        hits = self.call("RAG:SEARCH", {"query": query, "limit": limit, "wait": True})["hits"]
        return [Hit(hit["path"], hit["startLine"], hit["endLine"], hit["score"], hit["text"]) for hit in hits]

    def complete(self, path: str | Path, line: int, character: int, *, content: str | None = None) -> Suggestion:
        """At a line and a UTF-16 column, counted from 0. `content` stands in for the file on the disk."""
        cursor = {"line": line, "character": character}
        result = self.call("CODE:COMPLETE", path=str(path), content=content, range=[cursor, cursor])
        start, end = ((end["line"], end["character"]) for end in result["range"])
        return Suggestion(result["text"], (start, end), result["reason"])

    def agent(self, preset: str = "code-assistant", metadata: Mapping[str, object] | None = None) -> Agent:
        return Agent(self, preset, metadata)

    def call(self, command: str, data: Mapping[str, Any] | None = None, **fields: object) -> dict[str, Any]:
        """Any command of the protocol. Gives the final frame's `data`, with the streamed text joined into it."""
        return self._connection.call(command, dict(data or {}), **fields)

    def stream(
        self, command: str, data: Mapping[str, Any] | None = None, **fields: object
    ) -> Generator[dict[str, Any], None, None]:
        """The `data` of each frame as it comes. Closing the generator aborts the request."""
        return self._connection.stream(command, dict(data or {}), **fields)
