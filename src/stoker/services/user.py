"""The engine's version and the user's settings."""

from typing import Any

from stoker import __version__
from stoker.base.command import PROTOCOL, Nothing, Order, command
from stoker.base.events import Shape
from stoker.base.http import without_credentials
from stoker.base.settings.editing import change_settings, user_file
from stoker.base.settings.schema import DECLARED, Setting
from stoker.services.call import Call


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


@command("USER:SETTINGS")
async def settings(call: Call, params: SettingsParams) -> SettingsResult:
    """Each setting with its value and where that came from. Keys are masked."""
    configuration = call.configuration
    file = str(user_file(configuration.folders))
    if params.set:
        change_settings(configuration.folders, params.set)
        configuration = call.load_configuration()
    reports = []
    for key, setting in DECLARED.items():
        given = configuration.given.get(key)
        value = _masked(setting, given.value) if given else setting.default
        origin = given.origin if given else "default"
        if key in (params.set or ()) and origin not in (file, "default"):
            call.notify(f"{key} is saved, but {origin} overrides it.")
        reports.append(SettingReport(key=key, value=value, origin=origin, description=setting.description))
    return SettingsResult(settings=reports, user_file=file)


def _masked(setting: Setting, value: Any) -> Any:
    if setting.secret and value:
        return "********"
    return without_credentials(value) if isinstance(value, str) else value
