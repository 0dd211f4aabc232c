"""Bash: a shell command, in the sandbox."""

import asyncio
import re
import shutil
from contextlib import suppress

from stoker.base import process
from stoker.base.errors import BadRequest
from stoker.features.agent.tools.context import ToolContext
from stoker.features.agent.tools.tool import PreparedCall, ToolArguments, ToolFailed, tool
from stoker.index.project import Project
from stoker.workspace.sandbox.toolchains import NEEDS_NETWORK

_KEPT_BYTES = 2**16
_POLL_SECONDS = 0.1
_NO_SUCH_PROGRAM = 127


def _shell(project: Project) -> str | None:
    path = project.configuration.env.get("PATH")
    return shutil.which("bash", path=path) or shutil.which("sh", path=path)


class BashArguments(ToolArguments):
    command: str


@tool("Bash", "execute", is_available=_shell)
async def bash(context: ToolContext, given: BashArguments) -> PreparedCall:
    if "\0" in given.command or not given.command.strip():
        raise BadRequest("That is no command. Give one line for the shell.")
    root, seconds = context.project.root, context.settings.command_seconds

    # Models like to start by going where they already are, and no rule should have to allow that.
    command = re.sub(rf"""\Acd (["']?)({re.escape(str(root))}|\.)/?\1 *&& *(?=\S)""", "", given.command)

    async def perform() -> str:
        output = _OutputBuffer()
        async with context.journaled("project") as confined:
            words = await confined.wrap([_shell(context.project) or "sh", "-c", command], root)
            child = await process.start(words, cwd=root, env=confined.env, stderr=asyncio.subprocess.STDOUT)
            try:
                async with asyncio.timeout(seconds):
                    await output.read_from(child)
                failure = f"It ended with the status {child.returncode}." if child.returncode else ""
            except TimeoutError:
                failure = f"It was stopped after {seconds:g} s (agent.command_seconds)."
            finally:
                await process.stop(child, with_orphans=True)
        remarks = confined.remarks
        if confined.backend and (child.returncode == _NO_SUCH_PROGRAM or ": command not found" in str(output)):
            remarks.append("The sandbox hides most of the home folder. The user can lend a part with agent.readable.")
        if confined.backend and failure and NEEDS_NETWORK.search(str(output)):
            remarks.append("The sandbox has no network. Ask the user to run this once, to download what it needs.")
        if confined.backend and "Device or resource busy" in str(output):
            remarks.append("Hidden files, the folders that hold them, and very large files cannot be moved or deleted.")
        report = "\n".join(filter(None, [failure, str(output), *(f"[{remark}]" for remark in remarks)]))
        if failure:
            raise ToolFailed(report)
        return report

    return PreparedCall(command, perform, command, warning=context.sandbox.warning)


class _OutputBuffer:
    """A command's output: only its head and tail, since it may never end."""

    def __init__(self) -> None:
        self._kept, self._lost = bytearray(), 0

    async def read_from(self, child: process.Process) -> None:
        """Until the shell ends, even if it has left something in the background that holds the pipe."""
        assert child.stdin and child.stdout
        child.stdin.close()
        while True:
            has_ended, chunk = child.returncode is not None, b""
            with suppress(TimeoutError):
                chunk = await asyncio.wait_for(child.stdout.read(_KEPT_BYTES), _POLL_SECONDS)
            if has_ended and not chunk:
                return
            self._kept += chunk
            self._lost += max(0, len(self._kept) - 2 * _KEPT_BYTES)
            del self._kept[_KEPT_BYTES:-_KEPT_BYTES]
            await asyncio.sleep(0 if chunk else 0.01)

    def __str__(self) -> str:
        if not self._lost:
            return process.output_text(bytes(self._kept)).rstrip()
        head, tail = self._kept[:_KEPT_BYTES].rpartition(b"\n")[0], self._kept[_KEPT_BYTES:].split(b"\n", 1)[-1]
        return process.output_text(bytes(head + b"\n" + tail)).rstrip() + f"\n[It wrote {self._lost:,} more bytes.]"
