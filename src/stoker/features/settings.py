"""The engine's version and the user's settings."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol

from tomlkit.exceptions import TOMLKitError

from stoker import __version__
from stoker.base.errors import BadRequest
from stoker.base.folders import Folders
from stoker.base.hosts import HIDDEN, without_credentials
from stoker.base.settings import Configuration
from stoker.base.settings.editing import change_settings, user_file
from stoker.base.settings.schema import DECLARED, Setting
from stoker.call import Call
from stoker.protocol.command import PROTOCOL, Nothing, Order, command
from stoker.protocol.events import Shape


class Version(Shape):
    version: str = __version__
    protocol: int = PROTOCOL


@command("USER:VERSION", Order.INLINE)
async def version(call: Call, params: Nothing) -> Version:
    """The heartbeat: answers at once, whatever else is running."""
    return Version()


class SettingsParams(Shape):
    set: dict[str, Any] | None = None
    """Values to save in the user's file first; null removes one."""


class SettingReport(Shape):
    key: str
    value: Any
    origin: str
    description: str


class SettingsResult(Shape):
    settings: list[SettingReport]
    user_file: str


class SettingsCall(Protocol):
    """A call whose folders are known without its settings, which may be what needs mending."""

    folders: Folders
    configuration: Configuration
    load_configuration: Callable[[], Configuration]

    def notify(self, message: str) -> None: ...


@command("USER:SETTINGS")
async def settings(call: SettingsCall, params: SettingsParams) -> SettingsResult:
    """Each setting with its value and where that came from. Keys are masked."""
    file = str(user_file(call.folders))
    configuration = _after_saving(call, params.set) if params.set else call.configuration
    for sentence in configuration.withheld:
        call.notify(sentence)
    reports = []
    for key, setting in DECLARED.items():
        given = configuration.given.get(key)
        value = _masked(setting, given.value) if given else setting.default
        origin = given.origin if given else "default"
        if key in (params.set or ()) and origin not in (file, "default"):
            call.notify(f"{key} is changed in your file, but {origin} overrides it.")
        reports.append(SettingReport(key=key, value=value, origin=origin, description=setting.description))
    return SettingsResult(settings=reports, user_file=file)


def _after_saving(call: SettingsCall, changes: dict[str, Any]) -> Configuration:
    with suppress(BadRequest):
        call.load_configuration()  # which binds each key to the server that it has now
    try:
        change_settings(call.folders, changes)
    except TOMLKitError as error:
        problem = f"Not saved: {user_file(call.folders)} is not valid TOML: {error}."
        raise BadRequest(f"{problem} Correct it in an editor.") from None
    if any(key.startswith("daemon.") for key in changes):
        call.notify("A daemon that is running keeps its own settings until `stoker stop`.")
    try:
        return call.configuration
    except BadRequest as error:
        raise BadRequest(f"Saved, but another setting is wrong. {error}") from None


def _masked(setting: Setting, value: Any) -> Any:
    if setting.secret and value:
        return HIDDEN
    return without_credentials(value) if isinstance(value, str) else value
