from stoker.code.resolution.types import Type

Value = Type
