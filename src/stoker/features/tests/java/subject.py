"""The object under test: how it is made, and which of its collaborators are mocks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from stoker.code.nodes import text
from stoker.features.tests.java import jdk
from stoker.features.tests.java.declarations import Class, Field, Method
from stoker.features.tests.java.generics import instance_type, signature_of
from stoker.features.tests.java.types import STRING, Type
from stoker.features.tests.java.values import Values
from stoker.features.tests.java.writing import variable_for

_INJECTING = {"Autowired", "Inject", "Resource", "PersistenceContext", "EJB", "DubboReference", "Reference"}
_BEANS = {"Service", "Component", "Repository", "Controller", "RestController"}
_LONGEST_NAME = 20


@dataclass
class Subject:
    owner: Class
    name: str
    type: Type
    mocks: dict[str, Type] = field(default_factory=dict)
    held_in: dict[str, str] = field(default_factory=dict)
    """The mocks' names, by the subject's fields that hold them."""
    constructor: Method | None = None
    injected: bool = False
    """Whether `@InjectMocks` makes it, so that only its settings are left to do."""
    sets_fields: bool = False
    properties: list[str] | None = None
    """What a Spring context needs beside the mocks to make it. None if a context cannot."""


def set_up(values: Values, owner: Class, *, as_fields: bool) -> Subject:
    """Write the statements that make one. It and its mocks are the test class's fields, or else variables."""
    resolver, block = values.resolver, values.block
    type = instance_type(resolver, owner)
    subject = Subject(owner, block.name(_name_for(owner)), type)
    fields = _fields(values, subject)

    def mock(name: str, wanted: Type) -> str:
        name = block.name(name) if as_fields else values.variable(wanted, name, values.mock(wanted))
        subject.mocks[name] = wanted
        return name

    given = {}
    constructor = subject.constructor = _best_constructor(values, subject)
    for name, wanted in _collaborators(values, constructor, type) if constructor else ():
        given[name] = mock(name, wanted)
        holders = [each.name for each, held in fields if held.raw == wanted.raw]
        if name in holders or len(holders) == 1:
            subject.held_in.setdefault(name if name in holders else holders[0], given[name])
    injected = [(each, held) for each, held in fields if _is_injected(each) and each.name not in subject.held_in]
    injected = [(each, held) for each, held in injected if resolver.can_name(held)]
    for each, held in injected:
        if values.can_mock(held) and "Value" not in each.annotations:
            subject.held_in[each.name] = mock(each.name, held)
    setters = list(_setters(values, subject, fields))
    for setter, each, held in setters:
        subject.held_in[each.name] = mock(each.name, held)
        block.calls(resolver, setter)
    is_plain = (
        not setters
        and len(owner.constructors) == 1
        and constructor
        and not constructor.parameters
        and not owner.is_inner
    )
    subject.injected = bool(as_fields and is_plain and subject.mocks)
    if not subject.injected:
        made = (
            values.construct(constructor, type, given=given) if constructor else _without_constructor(values, subject)
        )
        declared = "" if as_fields else f"{values.imports.write(type)} "
        block.lines.append(f"{declared}{subject.name} = {made or 'null'};{'' if made else ' // TODO: get an instance'}")
    block.lines += [f"{subject.name}.{setter.name}({subject.held_in[each.name]});" for setter, each, _ in setters]
    for each, held in injected:
        if not (subject.injected and each.name in subject.held_in):
            value = subject.held_in.get(each.name) or values.inline(held, each.name)
            if value != "null":
                block.lines.append(f'setField({subject.name}, "{each.name}", {value});')
                block.may_throw()
                subject.sets_fields = True
    subject.properties = None if setters else _spring_properties(values, subject, injected, set(given))
    return subject


def _name_for(owner: Class) -> str:
    """A long name is cut to its last word, if the class has no other use for that."""
    name = variable_for(Type("class", owner.name.removesuffix("Impl") or owner.name))
    last = variable_for(Type("class", re.split(r"(?<=[a-z])(?=[A-Z])", name)[-1]))
    used = {each.name for each in owner.fields}
    used |= {each.name for method in (*owner.constructors, *owner.methods) for each in method.parameters}
    wanted = [last, name] if len(name) > _LONGEST_NAME else [name]
    return next((each for each in (*wanted, variable_for(owner.type)) if each not in used), "subject")


def _fields(values: Values, subject: Subject) -> list[tuple[Field, Type]]:
    """Its own and those that it inherits, with their types."""
    found: dict[str, tuple[Field, Type]] = {}
    for type, owner in values.resolver.ancestry(subject.type):
        for each in owner.fields if owner else ():
            bindings = dict(zip(each.owner.variables, type.arguments, strict=False))
            if "static" not in each.modifiers:
                found.setdefault(each.name, (each, values.resolver.resolve(each.type, each).bound(bindings)))
    return list(found.values())


def _is_injected(field: Field) -> bool:
    setters = (each for each in field.owner.methods if each.name.lower() == f"set{field.name.lower()}")
    return "Value" in field.annotations or any(each.annotations.keys() & _INJECTING for each in (field, *setters))


def _setters(
    values: Values, subject: Subject, fields: list[tuple[Field, Type]]
) -> Iterator[tuple[Method, Field, Type]]:
    """For the collaborators that the class calls and only a plain setter gives it, as under Spring's XML."""
    owner, resolver = subject.owner, values.resolver
    for each, held in fields:
        setters = [method for method in owner.methods if method.name.lower() == f"set{each.name.lower()}"]
        if len(setters) != 1 or each.owner is not owner or each.name in subject.held_in or _is_injected(each):
            continue
        setter, call = setters[0], re.compile(rf"\b{re.escape(each.name)}\s*\.\s*\w+\(")
        fits = [one.type for one in setter.parameters] == [each.type] and not setter.variables
        can_be_set = fits and resolver.can_use(setter, owner.unit) and resolver.can_name(held)
        if can_be_set and values.is_collaborator(held) and any(call.search(text(one.body)) for one in owner.methods):
            yield setter, each, held


def _collaborators(values: Values, constructor: Method, type: Type) -> list[tuple[str, Type]]:
    slots = signature_of(values.resolver, constructor, type).slots
    return [(name, wanted) for name, wanted, _ in slots if wanted and values.is_collaborator(wanted)]


def _best_constructor(values: Values, subject: Subject) -> Method | None:
    """The one that a container would use; else the one that lets the most be mocked; else the shortest."""

    def merit(constructor: Method) -> tuple[int, ...]:
        slots = signature_of(values.resolver, constructor, subject.type).slots
        return (
            bool(constructor.annotations.keys() & _INJECTING),
            all(slot.type and slot.type.raw != subject.type.raw for slot in slots),
            "Deprecated" not in constructor.annotations,
            "public" in constructor.modifiers,
            len(_collaborators(values, constructor, subject.type)),
            -len(slots),
        )

    return max(values.constructors(subject.owner), key=merit, default=None)


def _without_constructor(values: Values, subject: Subject) -> str | None:
    if subject.owner.is_abstract and values.can_mock(subject.type):
        return values.mock(subject.type, values.imports.static("org.mockito.Mockito.CALLS_REAL_METHODS"))
    return values.made(subject.owner, subject.type)


def _spring_properties(
    values: Values, subject: Subject, injected: list[tuple[Field, Type]], mocked: set[str]
) -> list[str] | None:
    owner, constructor = subject.owner, subject.constructor
    if not (owner.annotations.keys() & _BEANS and constructor and len(owner.constructors) == 1) or owner.variables:
        return None
    # A library's superclass may want beans that cannot be seen, and a context tells mocks apart only by type.
    superclasses = [source for _, source in values.resolver.ancestry(subject.type) if source and source.superclass]
    if any(values.resolver.declared(values.resolver.supertypes(each)[0]) is None for each in superclasses):
        return None
    annotated = [each.annotations for each, _ in injected] + [each.annotations for each in constructor.parameters]
    if len(set(subject.mocks.values())) < len(subject.mocks) or any("Qualifier" in each for each in annotated):
        return None
    others = [(each.annotations, held) for each, held in injected if each.name not in subject.held_in]
    others += [
        (each.annotations, values.resolver.resolve(each.type, constructor))
        for each in constructor.parameters
        if each.name not in mocked
    ]
    properties = []
    for annotations, type in others:
        key = re.fullmatch(r'\(\s*"\$\{([\w.-]+)(:[^"]*)?\}"\s*\)', annotations.get("Value", ""))
        sample = jdk.LITERALS.get(type.name) or jdk.SAMPLES.get(type.qualified, "")
        if not key or not (key[2] or type == STRING or sample == "true" or sample[:1] == "1"):
            return None
        if not key[2]:
            properties.append(f"{key[1]}={'value' if type == STRING else 'true' if sample == 'true' else 1}")
    return properties
