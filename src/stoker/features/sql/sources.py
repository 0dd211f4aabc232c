"""Adding, listing, testing and removing databases."""

import asyncio
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from stoker.base.errors import BadRequest, NotFound, Stale
from stoker.call import Call
from stoker.databases.address import Address, read_address
from stoker.databases.session import session_for, with_session
from stoker.prompts.errors import suggest
from stoker.protocol.command import Nothing, command
from stoker.protocol.events import Shape
from stoker.storage.credentials import Credentials
from stoker.storage.sources import Sources

_NAME = re.compile(r"\w[\w-]{0,79}")
_HOST = re.compile(r"[\w.-]+|[\da-fA-F:.]+(%\w+)?")


class SourceReport(Shape):
    name: str
    kind: str
    url: str
    """Without its password."""


class SourceList(Shape):
    sources: list[SourceReport]


@command("SQL:SOURCE_LIST")
async def list_sources(call: Call, params: Nothing) -> SourceList:
    """The user's databases."""
    saved = _sources(call).all().items()
    return SourceList(sources=[SourceReport(name=name, kind=url.partition(":")[0], url=url) for name, url in saved])


class SourceEdit(Shape):
    name: str
    url: str
    """A URL, a JDBC URL, or the path of a SQLite or DDL file."""
    user: str | None = None
    password: str | None = None
    """Each takes the place of the one in `url`. With none in either, a saved password stays for the same address."""
    replace: bool = False
    """Without it, a name that is in use for another address ends with 409."""


@command("SQL:SOURCE_EDIT")
async def edit_source(call: Call, params: SourceEdit) -> SourceReport:
    """Add a database, or change one. Its password goes to the credential store."""
    if not _NAME.fullmatch(params.name):
        raise BadRequest("That cannot be a source's name. Give the name first: letters, digits, `_` and `-`.")
    address = read_address(params.url, call.configuration.working_folder)
    address = replace(address, user=params.user or address.user, password=params.password or address.password)
    if address.kind in ("sqlite", "ddl") and not Path(address.database).is_file():
        raise NotFound("That is neither a database's URL nor a file. Write it like mysql://user@host/database.")
    saved = {name.lower(): (name, url) for name, url in _sources(call).all().items()}
    name, earlier = saved.get(params.name.lower(), (params.name, ""))
    with suppress(BadRequest):  # its options may be spelt in another way
        earlier = earlier and str(read_address(earlier, call.configuration.working_folder))
    if earlier != str(address):
        if earlier and not params.replace:
            raise Stale(f"{name} is already the name of {earlier}. Choose another name, or replace it.")
        await asyncio.to_thread(_credentials(call).delete, _secret(name))  # it must not be sent to another host
    _sources(call).save(name, str(address))
    if address.password:
        await asyncio.to_thread(_credentials(call).set, _secret(name), address.password)
    return SourceReport(name=name, kind=address.kind, url=str(address))


class SourceName(Shape):
    name: str


@command("SQL:SOURCE_DELETE")
async def delete_source(call: Call, params: SourceName) -> Nothing:
    """Forget a database and its password."""
    name, _ = _saved(call, params.name)
    _sources(call).delete(name)
    await asyncio.to_thread(_credentials(call).delete, _secret(name))
    return Nothing()


class SourceParams(Shape):
    source: str | None = None
    """A saved name, a URL or a file. It may be left out where only one is saved."""


class Connected(Shape):
    product: str
    url: str


@command("SQL:TEST_CONNECT")
async def test_connection(call: Call, params: SourceParams) -> Connected:
    """Connect. A failure says whether it was the host, the encryption, the login, the database or the driver."""
    address = await address_of(call, params.source)
    product = await with_session(address, call.settings.sql.seconds, lambda session: session.product())
    return Connected(product=product, url=str(address))


async def address_of(call: Call, source: str | None) -> Address:
    """Every use of a database starts here, so this is where the policy's hosts are checked."""
    address, policy = await _resolve(call, source), call.configuration.policy
    if policy.limits_on("hosts"):
        for host, port in await asyncio.to_thread(lambda: session_for(address, 0).endpoints()):
            if not _HOST.fullmatch(host):  # a driver might read only its start, where a pattern matches its end
                raise BadRequest(f"The host of {address} is not a name or an IP address. Correct it.")
            policy.check_host(host, port)
    return address


async def _resolve(call: Call, source: str | None) -> Address:
    folder = call.configuration.working_folder
    if source and not _NAME.fullmatch(source):
        address = read_address(source, folder)
        if address.kind in ("sqlite", "ddl") and not Path(address.database).is_file():
            shown = "that name" if re.search("[@=]", source) else address.database  # a mistyped URL holds a password
            raise NotFound(f"There is no database file of {shown}. Check the path, or give a URL or a saved name.")
        return address
    name, url = _saved(call, source)
    password = await asyncio.to_thread(_credentials(call).get, _secret(name))
    return replace(read_address(url, folder), password=password or "")


def _saved(call: Call, name: str | None) -> tuple[str, str]:
    saved = _sources(call).all()
    if not saved:
        raise NotFound("No database is saved. Add one with `stoker sql add NAME URL`.")
    found = [one for one in saved.items() if not name or one[0].lower() == name.lower()]
    if len(found) > 1:
        raise BadRequest(f"There are several databases. Choose one with --source: {', '.join(saved)}.")
    if not found:
        shown = name if name and _NAME.fullmatch(name) else "of that name"
        raise NotFound(f"There is no source {shown}. {suggest(shown, saved)}")
    return found[0]


def _secret(name: str) -> str:
    return f"sql:{name.lower()}"


def _sources(call: Call) -> Sources:
    return Sources(call.configuration.folders.data, call.notify)


def _credentials(call: Call) -> Credentials:
    loop = asyncio.get_running_loop()  # it is used on a thread, since a keyring may wait for the user
    return Credentials(call.configuration, lambda notice: loop.call_soon_threadsafe(call.notify, notice))
