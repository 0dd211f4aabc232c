"""The members that the compiler and Lombok add to a class."""

import re

from stoker.code import Parsed, Symbol, outline
from stoker.code.languages.java.lombok import add_lombok_members, singular_of
from stoker.features.tests.java.declarations import Class, Field, Method, Parameter, Unit
from stoker.features.tests.java.types import parse_type

_CONSTRUCTING = {"NoArgsConstructor", "RequiredArgsConstructor", "AllArgsConstructor", "SuperBuilder", "UtilityClass"}
_OF_OBJECT = {
    "equals": ("boolean", "EqualsAndHashCode"),
    "hashCode": ("int", "EqualsAndHashCode"),
    "toString": ("String", "ToString"),
}
_OF_COMPILER = {"record": set(_OF_OBJECT), "enum": {"values", "valueOf"}}


def add_implied(unit: Unit, parsed: Parsed) -> None:
    uses_lombok = b"lombok." in parsed.source
    symbols = outline(parsed).symbols if uses_lombok else []
    for top in unit.classes.values():
        _complete(top, symbols)


def _complete(owner: Class, around: list[Symbol]) -> None:
    symbol = next((each for each in around if each.name == owner.name and each.kind != "field"), None)
    lombok = set(owner.annotations) if symbol else set()
    if symbol:
        _restore_values(owner, symbol)
    for nested in list(owner.nested.values()):
        _complete(nested, symbol.children if symbol else [])
    if owner.kind == "record":
        _complete_record(owner)
    elif owner.kind == "enum":
        _add(owner, "values", f"{owner.name}[]", [], "static")
        _add(owner, "valueOf", owner.name, [Parameter("name", parse_type("String"))], "static")
    if symbol:
        _adopt(owner, symbol)
        _add_singulars(owner)
    if symbol and owner.outer and owner.name in _builders(owner.outer):
        _add(owner, "toString", "String", [])
        owner.constructors = owner.constructors or [Method(name=owner.name, owner=owner, implied=True)]
    for name, (result, annotation) in _OF_OBJECT.items():
        if owner.kind == "record" or lombok & {"Data", "Value", annotation}:
            _add(owner, name, result, [Parameter("other", parse_type("Object"))] if name == "equals" else [])
    if "Value" in lombok:
        owner.modifiers.add("final")
    if "UtilityClass" in lombok:
        for member in (*owner.methods, *owner.nested.values()):
            member.modifiers.add("static")
    has_factory = "staticConstructor" in owner.annotations.get("Data", "") + owner.annotations.get("Value", "")
    is_lomboks = owner.outer and "SuperBuilder" in owner.outer.annotations and owner.name.endswith("BuilderImpl")
    if owner.kind == "class" and not (owner.constructors or lombok & _CONSTRUCTING or has_factory or is_lomboks):
        owner.constructors.append(Method(name=owner.name, owner=owner, modifiers=_access(owner), implied=True))


def _restore_values(owner: Class, symbol: Symbol) -> None:
    """An outline leaves out a long initial value, but it decides what Lombok's constructors and builders take."""
    valued = {each.name for each in owner.fields if each.has_value}
    cut = [
        each for each in symbol.children if each.kind == "field" and each.name in valued and "=" not in each.signature
    ]
    if cut:
        for each in cut:
            each.signature += " = …"
        for each in (symbol, *(nested for nested in symbol.children if nested.name in _builders(owner))):
            each.children = [member for member in each.children if not member.implied]
        add_lombok_members(symbol)


def _builders(owner: Class) -> dict[str, Class | Method]:
    """What has Lombok's @Builder, by the name of the builder's class."""
    found = {}
    members: list[Class | Method] = [owner, *owner.constructors, *owner.methods]
    for member in members:
        if (arguments := member.annotations.get("Builder")) is not None:
            given = re.search(r'builderClassName\s*=\s*"(\w+)', arguments)
            found[given[1] if given else f"{owner.name}Builder"] = member
    return found


def _add_singulars(owner: Class) -> None:
    """For @Singular on a parameter, which an outline does not keep."""
    for builder, target in _builders(owner).items():
        is_plain = builder in owner.nested and "setterPrefix" not in target.annotations["Builder"]
        parameters = target.parameters if isinstance(target, Method) else owner.components
        for name, type, annotations in parameters if is_plain else ():
            if "Singular" in annotations:
                _add(owner.nested[builder], f"clear{name[0].upper()}{name[1:]}", builder, [])
                one = singular_of(name, annotations["Singular"])
                names = [one] if len(type.arguments) == 1 else ["key", "value"]
                if one and type.arguments and not type.has("wildcard"):
                    _add(owner.nested[builder], one, builder, list(map(Parameter, names, type.arguments)))


def _complete_record(record: Class) -> None:
    if not any(_erased(written.parameters) == _erased(record.components) for written in record.constructors):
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
            builder.variables = {} if "SuperBuilder" in owner.annotations else owner.variables
            owner.nested[member.name] = builder
            _adopt(builder, member)
            _add(builder, "toString", "String", [])
        elif member.kind == "constructor" and member.implied and owner.kind == "class":
            made = Method(name=owner.name, owner=owner, parameters=parameters, modifiers=modifiers, implied=True)
            owner.constructors.append(made)
        elif member.kind == "method" and member.implied:
            _add(owner, member.name, member.type, parameters, *modifiers)


def _add(owner: Class, name: str, result: str, parameters: list[Parameter], *modifiers: str) -> None:
    def is_in_the_way(other: Method) -> bool:
        if name in _OF_COMPILER.get(owner.kind, ()) or other.implied or "Tolerate" in other.annotations:
            return other.name == name and _erased(other.parameters) == _erased(parameters)
        return other.name.lower() == name.lower() and other.takes(len(parameters))  # Lombok is less exact

    if not any(map(is_in_the_way, owner.methods)):
        method = Method(name=name, owner=owner, result=parse_type(result), parameters=parameters, implied=True)
        method.modifiers = {*modifiers} if {*modifiers} - {"static"} else {"public", *modifiers}
        method.variables = owner.variables if "static" in modifiers else {}
        owner.methods.append(method)


def _erased(parameters: list[Parameter]) -> list[tuple[str, int]]:
    return [(each.type.simple, each.type.dimensions) for each in parameters]


def _access(owner: Class) -> set[str]:
    return owner.modifiers & {"public", "protected", "private"}
