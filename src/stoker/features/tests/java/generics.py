"""Choosing types for type variables, and a method's signature once they are chosen."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from stoker.features.tests.java.declarations import Class, Method
from stoker.features.tests.java.resolving import Resolver
from stoker.features.tests.java.types import OBJECT, STRING, Type, named

Bindings = Mapping[str, Type]
# The types that a variable may stand for, the most readable first, each with what it extends.
_STAND_INS = {
    STRING: {"CharSequence", "Comparable", "Serializable"},
    named("java.lang.Integer"): {"Number", "Comparable", "Serializable"},
    named("java.util.concurrent.TimeUnit"): {"Enum", "Comparable", "Serializable"},
    OBJECT: set[str](),
}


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

    That is its bound where it has one: any narrower type might make two overloads the same.
    """
    chosen = {name: type for name, type in known.items() if name not in generic.variables}
    for _ in generic.variables:  # a bound may use a later variable
        for name, written in generic.variables.items():
            bounds = [resolver.resolve(bound, generic).bound(chosen) for bound in written]
            if name in chosen:
                continue
            if type := _meeting(resolver, generic, name, bounds):
                chosen[name] = type
    return chosen


def _meeting(resolver: Resolver, generic: Class | Method, variable: str, bounds: list[Type]) -> Type | None:
    if len(bounds) == 1 and resolver.can_name(bounds[0]):
        return bounds[0]
    inner = [part for bound in bounds for argument in bound.arguments for part in argument.parts()]
    if any(part.kind != "wildcard" and part != Type("variable", variable) for part in inner):
        return None
    names = {bound.simple for bound in bounds if bound.package.startswith("java.")}
    if len(names) < len(bounds):
        return None
    fitting = [type for type, above in _STAND_INS.items() if names <= {"Object", *above}]
    contested = _in_overloads(resolver, generic)
    # An overload for the very class is worse than one for an interface of it.
    apart = [type for type in fitting if not contested & {type.name, *_STAND_INS[type]}]
    return next(iter(apart or [type for type in fitting if type.name not in contested] or fitting), None)


def _in_overloads(resolver: Resolver, generic: Class | Method) -> set[str]:
    """The types that overloads take. If a variable stood for one of them, a call might mean another method."""
    owner = generic if isinstance(generic, Class) else generic.owner
    ancestry = resolver.ancestry(owner.type)
    if generic is owner and any(not (source or above.package.startswith("java.")) for above, source in ancestry):
        return {"Comparable"}  # a library's overloads cannot be seen
    methods = [*owner.constructors, *(method for _, source in ancestry if source for method in source.methods)]
    if generic is owner:
        shapes = {(each.name, *(one.type.raw for one in each.parameters)) for each in methods}
        counts = Counter(name for name, *_ in shapes)
        methods = [each for each in methods if counts[each.name] > 1]
    else:
        methods = [each for each in methods if each.name == generic.name]
        methods = methods if len(methods) > 1 else []
    types = [parameter.type for each in methods for parameter in each.parameters]
    count = len(generic.parameters) if isinstance(generic, Method) else None
    others = (each for each in methods if each is not generic and count in (None, len(each.parameters)))
    types += [bound for each in others for bounds in each.variables.values() for bound in bounds]
    return {part.simple for type in types for part in type.parts()} - {"Object"}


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

    def erased(one: Method) -> list[Type]:
        return [resolver.erasure(resolver.resolve(each.type, one), one) for each in one.parameters]

    own = erased(method)
    for _, owner in resolver.ancestry(receiver):
        if owner is None:
            return True
        for other in owner.methods:
            if other is not method and other.name == method.name and other.takes(count) and erased(other) != own:
                return True
    return False
