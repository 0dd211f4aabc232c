"""The members that the compiler and Lombok add to a class."""

from stoker.services.testgen.java.declarations import Class, Field, Method, Parameter, Unit
from stoker.services.testgen.java.types import parse_type
from stoker.syntax import Parsed, Symbol, outline

_CONSTRUCTING = {"NoArgsConstructor", "RequiredArgsConstructor", "AllArgsConstructor", "SuperBuilder", "UtilityClass"}
_OF_OBJECT = {
    "equals": ("boolean", "EqualsAndHashCode"),
    "hashCode": ("int", "EqualsAndHashCode"),
    "toString": ("String", "ToString"),
}


def add_implied(unit: Unit, parsed: Parsed) -> None:
    uses_lombok = b"lombok." in parsed.source
    symbols = outline(parsed).symbols if uses_lombok else []
    for top in unit.classes.values():
        _complete(top, symbols)


def _complete(owner: Class, around: list[Symbol]) -> None:
    symbol = next((each for each in around if each.name == owner.name and each.kind != "field"), None)
    lombok = set(owner.annotations) if symbol else set()
    for nested in list(owner.nested.values()):
        _complete(nested, symbol.children if symbol else [])
    if owner.kind == "record":
        _complete_record(owner)
    elif owner.kind == "enum":
        _add(owner, "values", f"{owner.name}[]", [], "static")
        _add(owner, "valueOf", owner.name, [Parameter("name", parse_type("String"))], "static")
    if symbol:
        _adopt(owner, symbol)
    if symbol and owner.name.endswith("Builder") and any(member.implied for member in symbol.children):
        _add(owner, "toString", "String", [])  # a builder that is partly written
    for name, (result, annotation) in _OF_OBJECT.items():
        if owner.kind == "record" or lombok & {"Data", "Value", annotation}:
            _add(owner, name, result, [Parameter("other", parse_type("Object"))] if name == "equals" else [])
    if "Value" in lombok:
        owner.modifiers.add("final")
    if "UtilityClass" in lombok:
        for member in (*owner.methods, *owner.nested.values()):
            member.modifiers.add("static")
    has_factory = "staticConstructor" in owner.annotations.get("Data", "") + owner.annotations.get("Value", "")
    if owner.kind == "class" and not owner.constructors and not lombok & _CONSTRUCTING and not has_factory:
        owner.constructors.append(Method(name=owner.name, owner=owner, modifiers=_access(owner), implied=True))


def _complete_record(record: Class) -> None:
    types = [component.type for component in record.components]
    if not any([each.type for each in written.parameters] == types for written in record.constructors):
        canonical = Method(name=record.name, owner=record, parameters=record.components, implied=True)
        canonical.modifiers = _access(record)
        record.constructors.insert(0, canonical)
    for name, type, _ in record.components:
        record.fields.append(Field(name=name, owner=record, type=type, modifiers={"private", "final"}))
        if not any(method.name == name and not method.parameters for method in record.methods):
            record.methods.append(Method(name=name, owner=record, result=type, modifiers={"public"}, implied=True))


def _adopt(owner: Class, symbol: Symbol) -> None:
    """Take over what the outline knows of Lombok."""
    for member in symbol.children:
        modifiers = {member.visibility, *["static"] * member.static}
        parameters = [Parameter(each.name, parse_type(each.type)) for each in member.parameters]
        if member.kind == "class" and member.implied:
            builder = Class(name=member.name, kind="builder", unit=owner.unit, outer=owner, modifiers=modifiers)
            owner.nested[member.name] = builder
            _adopt(builder, member)
            _add(builder, "toString", "String", [])
        elif member.kind == "constructor" and member.implied and owner.kind == "class":
            made = Method(name=owner.name, owner=owner, parameters=parameters, modifiers=modifiers, implied=True)
            owner.constructors.append(made)
        elif member.kind == "method" and member.implied:
            _add(owner, member.name, member.type, parameters, *modifiers)


def _add(owner: Class, name: str, result: str, parameters: list[Parameter], *modifiers: str) -> None:
    # Lombok adds nothing beside a method that differs only in case.
    if not any(each.name.lower() == name.lower() and each.takes(len(parameters)) for each in owner.methods):
        method = Method(name=name, owner=owner, result=parse_type(result), parameters=parameters, implied=True)
        method.modifiers = {*modifiers} if {*modifiers} - {"static"} else {"public", *modifiers}
        method.variables = owner.variables if "static" in modifiers else {}
        owner.methods.append(method)


def _access(owner: Class) -> set[str]:
    return owner.modifiers & {"public", "protected", "private"}
