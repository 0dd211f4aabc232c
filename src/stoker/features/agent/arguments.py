"""A call's arguments as a model means them. Many were trained on other tools, or can write only strings."""

import json
from contextlib import suppress
from typing import Any

from stoker.base.errors import BadRequest
from stoker.models.messages import ToolCall

_OTHER_NAMES = {
    **dict.fromkeys(("file_path", "filePath", "filename"), "path"),
    **dict.fromkeys(("old_string", "old_str", "oldText"), "old_text"),
    **dict.fromkeys(("new_string", "new_str", "newText"), "new_text"),
    "cmd": "command",
    "include": "glob",
}
_ASIDES = ("description", "explanation", "timeout")
_NOT_TEXT = ("array", "object", "integer", "number", "boolean")


def mended(arguments: str) -> str:
    """JSON that a server will take back, where it had bare line breaks or half a character."""
    if ToolCall(id="", name="", arguments=_encodable(arguments)).parsed_arguments() is None:
        with suppress(ValueError, RecursionError):
            arguments = json.dumps(json.loads(arguments, strict=False), ensure_ascii=False)
    return _encodable(arguments)


def arguments_of(call: ToolCall, schema: dict[str, Any]) -> dict[str, Any]:
    if (given := call.parsed_arguments()) is None:
        raise BadRequest("The arguments are not a JSON object. Check the quotes and brackets.")
    fields, is_closed = schema.get("properties", {}), schema.get("additionalProperties") is False
    meant = {}
    for written, value in given.items():
        name = _OTHER_NAMES[written] if written not in fields and _OTHER_NAMES.get(written) in fields else written
        if name in fields:
            meant[name] = _typed(value, fields[name])
        elif not is_closed or (value and name not in _ASIDES):
            meant[name] = value
    return meant


def _typed(value: object, schema: object) -> object:
    if isinstance(value, str) and isinstance(schema, dict) and schema.get("type") in _NOT_TEXT:
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _encodable(text: str) -> str:
    return text.encode("utf-8", "replace").decode()
