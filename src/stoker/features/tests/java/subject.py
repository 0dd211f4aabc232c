"""The object under test: how it is made, and which of its collaborators are mocks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from stoker.code.declarations import Declaration
from stoker.code.nodes import text
from stoker.code.resolution.types import Type
from stoker.code.symbols import Parameter, Symbol, annotation_arguments
from stoker.features.tests.java import jdk
from stoker.features.tests.java.calls import body_of
from stoker.features.tests.java.generics import instance_type, signature_of
from stoker.features.tests.java.jdk import STRING
from stoker.features.tests.java.resolving import is_inner
from stoker.features.tests.java.values import ValueFactory
from stoker.features.tests.java.writing import variable_for

_INJECTING = {"Autowired", "Inject", "Resource", "PersistenceContext", "EJB", "DubboReference", "Reference"}
_BEANS = {"Service", "Component", "Repository", "Controller", "RestController"}
_LONGEST_NAME = 20


@dataclass
class ObjectUnderTest:
    owner: Declaration
    name: str
    type: Type
    mocks: dict[str, Type] = field(default_factory=dict)
    held_in: dict[str, str] = field(default_factory=dict)
    """The mocks' names, by the subject's fields that hold them."""
    constructor: Declaration | None = None
    injected: bool = False
    """Whether `@InjectMocks` makes it, so that only its settings are left to do."""
    sets_fields: bool = False
    properties: list[str] | None = None
    """What a Spring context needs beside the mocks to make it. None if a context cannot."""


def set_up(values: ValueFactory, owner: Declaration, *, as_fields: bool) -> ObjectUnderTest:
    """Write the statements that make one. It and its mocks are the test class's fields, or else variables."""
    resolver, block = values.resolver, values.block
    type = instance_type(resolver, owner)
    subject = ObjectUnderTest(owner, block.name(_name_for(owner)), type)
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
        if values.can_mock(held) and not each.has_annotation("Value"):
            subject.held_in[each.name] = mock(each.name, held)
    setters = list(_setters(values, subject, fields))
    for setter, each, held in setters:
        subject.held_in[each.name] = mock(each.name, held)
        block.calls(resolver, setter)
    needs_nothing = constructor and len(owner.constructors) == 1 and not constructor.parameters
    is_plain = needs_nothing and not setters and not is_inner(owner)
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


def _name_for(owner: Declaration) -> str:
    """A long name is cut to its last word, if the class has no other use for that."""
    name = variable_for(owner.name.removesuffix("Impl") or owner.name)
    last = variable_for(re.split(r"(?<=[a-z])(?=[A-Z])", name)[-1])
    used = {each.name for each in owner.fields}
    used |= {each.name for method in (*owner.constructors, *owner.methods) for each in method.parameters}
    wanted = [last, name] if len(name) > _LONGEST_NAME else [name]
    return next((each for each in (*wanted, variable_for(owner.name)) if each not in used), "subject")


def _fields(values: ValueFactory, subject: ObjectUnderTest) -> list[tuple[Declaration, Type]]:
    """Its own and those that it inherits, with their types."""
    found: dict[str, tuple[Declaration, Type]] = {}
    for type in values.resolver.ancestors(subject.type):
        for each in type.declaration.fields if type.declaration else ():
            if not each.symbol.static:
                found.setdefault(each.name, (each, values.resolver.resolve(each.symbol.type, each, type.bindings)))
    return list(found.values())


def _is_injected(field: Declaration) -> bool:
    ways_in = (field, *_setters_of(field))
    return field.has_annotation("Value") or any(each.has_annotation(*_INJECTING) for each in ways_in)


def _setters_of(field: Declaration) -> list[Declaration]:
    wanted = f"set{field.name.lower()}"
    return [each for each in field.enclosing_type.children if each.symbol.name.lower() == wanted]


def _setters(
    values: ValueFactory, subject: ObjectUnderTest, fields: list[tuple[Declaration, Type]]
) -> Iterator[tuple[Declaration, Declaration, Type]]:
    """For the collaborators that the class calls and only a plain setter gives it, as under Spring's XML."""
    owner, resolver = subject.owner, values.resolver
    for each, held in fields:
        is_wanted = each.parent is owner and each.name not in subject.held_in and values.is_collaborator(held)
        setters = _setters_of(each) if is_wanted and resolver.can_name(held) and not _is_injected(each) else []
        if len(setters) != 1:
            continue
        setter, call = setters[0], re.compile(rf"\b{re.escape(each.name)}\s*\.\s*\w+\(")
        fits = resolver.parameter_types(setter) == [resolver.resolve(each.symbol.type, each)]
        can_be_set = fits and not setter.is_generic and resolver.can_use(setter)
        if can_be_set and any(call.search(text(body_of(resolver.parsed, one))) for one in owner.methods):
            yield setter, each, held


def _collaborators(values: ValueFactory, constructor: Declaration, type: Type) -> list[tuple[str, Type]]:
    parameters = signature_of(values.resolver, constructor, type).parameters
    return [(name, wanted) for name, wanted, _ in parameters if wanted and values.is_collaborator(wanted)]


def _best_constructor(values: ValueFactory, subject: ObjectUnderTest) -> Declaration | None:
    """The one that a container would use; else the one that lets the most be mocked; else the shortest."""

    def merit(constructor: Declaration) -> tuple[int, ...]:
        parameters = signature_of(values.resolver, constructor, subject.type).parameters
        return (
            constructor.has_annotation(*_INJECTING),
            all(parameter.type and parameter.type.raw != subject.type.raw for parameter in parameters),
            not constructor.has_annotation("Deprecated"),
            "public" in constructor.modifiers,
            len(_collaborators(values, constructor, subject.type)),
            -len(parameters),
        )

    return max(values.constructors(subject.owner), key=merit, default=None)


def _without_constructor(values: ValueFactory, subject: ObjectUnderTest) -> str | None:
    if "abstract" in subject.owner.modifiers and values.can_mock(subject.type):
        return values.mock(subject.type, values.imports.static("org.mockito.Mockito.CALLS_REAL_METHODS"))
    return values.made(subject.owner, subject.type)


def _spring_properties(
    values: ValueFactory, subject: ObjectUnderTest, injected: list[tuple[Declaration, Type]], mocked: set[str]
) -> list[str] | None:
    owner, constructor = subject.owner, subject.constructor
    if not (owner.has_annotation(*_BEANS) and constructor and len(owner.constructors) == 1) or owner.is_generic:
        return None
    # A library's superclass may want beans that cannot be seen, and a context tells mocks apart only by type.
    ancestors = values.resolver.ancestors(subject.type)
    subclasses = [each for each in ancestors if each.declaration and each.declaration.symbol.superclass]
    if any(values.resolver.supertypes(each)[0].is_foreign for each in subclasses):
        return None
    parameters = constructor.parameters
    wired: list[Symbol | Parameter] = [*(each.symbol for each, _ in injected), *parameters]
    is_qualified = any(annotation_arguments(each, "Qualifier") is not None for each in wired)
    if is_qualified or len(set(subject.mocks.values())) < len(subject.mocks):
        return None
    others: list[tuple[Symbol | Parameter, Type]]
    others = [(each.symbol, held) for each, held in injected if each.name not in subject.held_in]
    others += [
        (each, values.resolver.resolve(each.type, constructor)) for each in parameters if each.name not in mocked
    ]
    properties = []
    for each, type in others:
        key = re.fullmatch(r'\s*"\$\{([\w.-]+)(:[^"]*)?\}"\s*', annotation_arguments(each, "Value") or "")
        sample = jdk.LITERALS.get(type.name) or jdk.SAMPLES.get(type.qualified, "")
        if not key or not (key[2] or type == STRING or sample == "true" or sample[:1] == "1"):
            return None
        if not key[2]:
            properties.append(f"{key[1]}={'value' if type == STRING else 'true' if sample == 'true' else 1}")
    return properties
