"""The user's saved databases, and from a source's name to an address that may be connected to."""

import asyncio
import re
from dataclasses import dataclass, replace
from pathlib import Path

from stoker.base.errors import BadRequest, NotFound
from stoker.base.instance_cache import InstanceCache
from stoker.base.settings import Configuration
from stoker.databases.address import DatabaseAddress, read_address
from stoker.databases.session import session_for
from stoker.prompts.errors import suggest
from stoker.protocol.events import Emit, Notify
from stoker.storage.credentials import Credentials
from stoker.storage.sources import SourceStore

SOURCE_NAME = re.compile(r"\w[\w-]{0,79}")
_HOST = re.compile(r"[\w.-]+|[\da-fA-F:.]+(%\w+)?")


@dataclass(frozen=True)
class DatabaseSources:
    configuration: Configuration
    kept: InstanceCache
    emit: Emit
    notify: Notify

    async def address_of(self, source: str | None) -> DatabaseAddress:
        """Every use of a database starts here, so this is where the policy's hosts are checked."""
        address, policy = await self._resolve(source), self.configuration.policy
        if policy.limits_on("hosts"):
            for host, port in await asyncio.to_thread(lambda: session_for(address, 0).endpoints()):
                if not _HOST.fullmatch(host):  # a driver might read only its start, where a pattern matches its end
                    raise BadRequest(f"The host of {address} is not a name or an IP address. Correct it.")
                policy.check_host(host, port)
        return address

    async def _resolve(self, source: str | None) -> DatabaseAddress:
        folder = self.configuration.working_folder
        if source and not SOURCE_NAME.fullmatch(source):
            address = read_address(source, folder)
            if address.kind in ("sqlite", "ddl") and not Path(address.database).is_file():
                # A mistyped URL holds a password.
                shown = "that name" if re.search("[@=]", source) else address.database
                raise NotFound(f"There is no database file of {shown}. Check the path, or give a URL or a saved name.")
            return address
        name, url = self.named(source)
        password = await asyncio.to_thread(self.credentials().get, password_key(name))
        return replace(read_address(url, folder), password=password or "")

    def named(self, name: str | None) -> tuple[str, str]:
        saved = self.store().all()
        if not saved:
            raise NotFound("No database is saved. Add one with `stoker sql add NAME URL`.")
        found = [one for one in saved.items() if not name or one[0].lower() == name.lower()]
        if len(found) > 1:
            raise BadRequest(f"There are several databases. Choose one with --source: {', '.join(saved)}.")
        if not found:
            shown = name if name and SOURCE_NAME.fullmatch(name) else "of that name"
            raise NotFound(f"There is no source {shown}. {suggest(shown, saved)}")
        return found[0]

    def store(self) -> SourceStore:
        return SourceStore(self.configuration.folders.data, self.notify)

    def credentials(self) -> Credentials:
        loop = asyncio.get_running_loop()  # it is used on a thread, since a keyring may wait for the user
        return Credentials(self.configuration, lambda notice: loop.call_soon_threadsafe(self.notify, notice))


def password_key(name: str) -> str:
    return f"sql:{name.lower()}"
