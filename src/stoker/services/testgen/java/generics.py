"""Choosing types for type variables, and a method's signature once they are chosen."""

from collections.abc import Mapping
from typing import NamedTuple

from stoker.services.testgen.java.declarations import Class, Method
from stoker.services.testgen.java.resolving import Resolver
from stoker.services.testgen.java.types import OBJECT, STRING, Type, named

Bindings = Mapping[str, Type]
_MET_BY_STRING = {"java.lang.Object", "java.lang.Comparable", "java.lang.CharSequence", "java.io.Serializable"}
_AN_ENUM = named("java.util.concurrent.TimeUnit")


class Slot(NamedTuple):
    """A parameter, as a test can fill it."""

    name: str
    type: Type | None
    """None if only a bare `null` fits."""
    erased: Type


class Signature(NamedTuple):
    slots: list[Slot]
    result: Type | None
    """None if a test cannot name it."""
    is_exact: bool
    """No type was erased on the way."""


def choose(resolver: Resolver, generic: Class | Method, known: Bindings) -> dict[str, Type]:
    """`known`, and a type for each variable whose bounds some type is sure to meet.

    That is its bound where possible: any narrower type might make two overloads the same.
    """
    chosen = {name: type for name, type in known.items() if name not in generic.variables}
    for _ in generic.variables:  # a bound may use a later variable
        for name, written in generic.variables.items():
            bounds = [resolver.resolve(bound, generic).bound(chosen) for bound in written] or [OBJECT]
            if name not in chosen and (type := _meeting(resolver, name, bounds)):
                chosen[name] = type
    return chosen


def _meeting(resolver: Resolver, variable: str, bounds: list[Type]) -> Type | None:
    if len(bounds) == 1 and resolver.can_name(bounds[0]):
        return bounds[0]
    inner = [part for bound in bounds for argument in bound.arguments for part in argument.parts()]
    if any(part.kind != "wildcard" and part != Type("variable", variable) for part in inner):
        return None
    names = {bound.qualified for bound in bounds}
    if names <= _MET_BY_STRING:
        return STRING
    if names == {"java.lang.Number", "java.lang.Comparable"}:
        return named("java.lang.Integer")
    return _AN_ENUM if names == {"java.lang.Enum"} else None


def instance_type(resolver: Resolver, owner: Class) -> Type:
    """The class with type arguments, or raw if none can be found."""
    chosen = choose(resolver, owner, {})
    if owner.borrows_variables or len(chosen) < len(owner.variables):
        return owner.type
    return owner.type._replace(arguments=tuple(chosen[name] for name in owner.variables))


def signature_of(resolver: Resolver, method: Method, receiver: Type) -> Signature:
    """`receiver` is the method's own class, with the type arguments that it is used with."""
    owner, is_static = method.owner, "static" in method.modifiers
    is_raw = not is_static and (owner.borrows_variables or len(receiver.arguments) != len(owner.variables))
    given = {} if is_static else dict(zip(owner.variables, receiver.arguments, strict=False))
    bindings = choose(resolver, method, {name: type for name, type in given.items() if type.kind != "wildcard"})
    slots, is_exact = [], not is_raw
    for name, written, _ in method.parameters:
        declared = resolver.resolve(written, method)
        erased, type = resolver.erasure(declared, method), declared.bound(bindings)
        if is_raw or not resolver.can_name(type):
            is_exact = False
            fits = resolver.can_name(erased) and (is_raw or declared.kind != "variable")
            slots.append(Slot(name, erased if fits else None, erased))
        else:
            slots.append(Slot(name, type, erased))
    declared = resolver.resolve(method.result, method)
    results = [declared.bound(bindings)] if is_exact or not (is_raw or declared.has("variable")) else []
    results.append(resolver.erasure(declared, method))
    return Signature(slots, next(filter(resolver.can_name, results), None), is_exact)


def is_overloaded(resolver: Resolver, method: Method, receiver: Type) -> bool:
    """Whether the types of a call's arguments may matter to which method it means."""
    count = len(method.parameters)
    if method in method.owner.constructors:
        return any(other is not method and other.takes(count) for other in method.owner.constructors)
    own = [resolver.erasure(resolver.resolve(each.type, method), method) for each in method.parameters]
    for _, owner in resolver.ancestry(receiver):
        if owner is None:
            return True
        for other in owner.methods:
            if other is not method and other.name == method.name and other.takes(count):
                if [resolver.erasure(resolver.resolve(each.type, other), other) for each in other.parameters] != own:
                    return True
    return False
