"""The engine's version and the user's settings."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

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
from stoker.protocol.events import Notify, Shape


class VersionInfo(Shape):
    version: str = __version__
    protocol: int = PROTOCOL


@command("USER:VERSION", Order.INLINE)
async def version(call: Call, params: Nothing) -> VersionInfo:
    """The heartbeat: answers at once, whatever else is running."""
    return VersionInfo()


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


@command("USER:SETTINGS")
async def settings(call: Call, params: SettingsParams) -> SettingsResult:
    """Each setting with its value and where that came from. Keys are masked."""
    file = str(user_file(call.folders))
    configuration = (
        _save(params.set, call.folders, call.load_configuration, call.notify) if params.set else call.configuration
    )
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


def _save(
    changes: dict[str, Any], folders: Folders, load: Callable[[], Configuration], notify: Notify
) -> Configuration:
    """Gives the new configuration. The old one need not be valid: it may be what is being mended."""
    with suppress(BadRequest):
        load()  # which binds each key to the server that it has now
    try:
        change_settings(folders, changes)
    except TOMLKitError as error:
        raise BadRequest(
            f"Not saved: {user_file(folders)} is not valid TOML: {error}. Correct it in an editor."
        ) from None
    if any(key.startswith("daemon.") for key in changes):
        notify("A daemon that is running keeps its own settings until `stoker stop`.")
    try:
        return load()
    except BadRequest as error:
        raise BadRequest(f"Saved, but another setting is wrong. {error}") from None


def _masked(setting: Setting, value: Any) -> Any:
    if setting.secret and value:
        return HIDDEN
    return without_credentials(value) if isinstance(value, str) else value
