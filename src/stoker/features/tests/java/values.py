"""A well-typed expression for any type. What needs a statement of its own goes into the block first."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from stoker.features.tests.java import jdk
from stoker.features.tests.java.declarations import Class, Field, Method
from stoker.features.tests.java.frameworks import Abilities
from stoker.features.tests.java.generics import Slot, instance_type, is_overloaded, signature_of
from stoker.features.tests.java.resolving import Resolver
from stoker.features.tests.java.types import OBJECT, STRING, Type
from stoker.features.tests.java.writing import Block, Imports, variable_for

_DEEPEST = 3
_LONGEST_INLINE = 60
_MOST_STEPS = 5


@dataclass
class Values:
    resolver: Resolver
    imports: Imports
    abilities: Abilities
    block: Block
    _making: tuple[Class, ...] = ()

    def of(self, type: Type, name: str) -> str:
        """For the right side of an assignment to this type."""
        if type.dimensions:
            return self._array(type, name)
        if type.is_primitive:
            return jdk.LITERALS.get(type.name, "null")
        if type.qualified in jdk.VALUES:
            return self._sample(type, name)
        if type.qualified in jdk.LAMBDAS and self.abilities.java >= 8:
            return self._lambda(type)
        if self.is_collaborator(type):
            return self.mock(type)
        owner = self.resolver.declared(type)
        return (owner and self.made(owner, type)) or (self.mock(type) if self.can_mock(type) else "null")

    def variable(self, type: Type, name: str, value: str | None = None) -> str:
        value, name = value or self.of(type, name), self.block.name(name)
        written = self.imports.write(type)
        if value.startswith(f"new {written} {{"):
            value = value.removeprefix(f"new {written} ")
        elif self.abilities.mockito and value.startswith("mock("):
            self.block.mocks[name] = type
        self.block.lines.append(f"{written} {name} = {value};")
        return name

    def inline(self, type: Type, name: str) -> str:
        """For an argument. What would lean on inference or an unchecked conversion there gets a variable."""
        value = self.of(type, name)
        infers = type.qualified in jdk.VALUES and not type.dimensions and self.abilities.java >= 8
        is_plain = (not type.arguments or infers) and "->" not in value and len(value) <= _LONGEST_INLINE
        return value if is_plain or value == "null" else self.variable(type, name, value)

    def arguments(self, method: Method, receiver: Type, *, named: bool = False, given: Mapping[str, str] = {}) -> str:
        return ", ".join(self.each_argument(method, receiver, named=named, given=given))

    def each_argument(self, method: Method, receiver: Type, *, named: bool, given: Mapping[str, str] = {}) -> list[str]:
        """With `named`, each is a variable. Those of an overload have exactly its types."""
        self.block.calls(self.resolver, method)
        overloaded = bool(method.parameters) and is_overloaded(self.resolver, method, receiver)

        def argument(slot: Slot) -> str:
            if slot.name in given:
                return given[slot.name]
            if slot.type is None:
                return self._null(slot, method) if overloaded else "null"
            is_literal = slot.type.is_primitive or slot.type == STRING
            must_be_exact = overloaded or slot.type.dimensions or method.variables or method.owner.variables
            hoist = named or (must_be_exact and not is_literal)
            type = slot.type if overloaded and slot.type.qualified not in jdk.LAMBDAS else _without_wildcards(slot.type)
            return (self.variable if hoist else self.inline)(type, slot.name)

        return list(map(argument, signature_of(self.resolver, method, receiver).slots))

    def mock(self, type: Type, *settings: str) -> str:
        arguments = [f"{self.imports.write(type.raw)}.class", *settings]
        return f"{self.imports.static('org.mockito.Mockito.mock')}({', '.join(arguments)})"

    def can_mock(self, type: Type) -> bool:
        if not self.abilities.mockito or type.dimensions or type.is_primitive or type.qualified in jdk.VALUES:
            return False
        owner = self.resolver.declared(type)
        if owner and (owner.kind in ("enum", "record") or "sealed" in owner.modifiers):
            return False
        is_final = "final" in owner.modifiers if owner else jdk.is_final(type.qualified)
        return not is_final or (self.abilities.mocks_finals and owner is not None)

    def is_collaborator(self, type: Type) -> bool:
        owner = self.resolver.declared(type)
        return self.can_mock(type) and not (owner and self._is_data(owner))

    def _is_data(self, owner: Class) -> bool:
        """Whether a real one is as easily had as a mock, and does nothing but hold values."""
        if owner.is_abstract or owner.annotations.keys() & {"Service", "Component", "Repository", "Named"}:
            return False
        written = [each for each in owner.methods if "public" in each.modifiers and "static" not in each.modifiers]
        accessors = re.compile(r"(get|is|has|to)[A-Z]\w*/0|(set|with|add)[A-Z]\w*/1|equals/1|hashCode/0|compareTo/1")
        holds = bool(owner.fields or owner.superclass)
        return holds and all(
            each.implied or accessors.fullmatch(f"{each.name}/{len(each.parameters)}") for each in written
        )

    def made(self, owner: Class, type: Type) -> str | None:
        """A real instance of one of the project's classes, by the simplest way that it offers."""
        if owner.kind == "enum":
            return f"{self.imports.write(type)}.{owner.constants[0]}" if owner.constants else None
        if owner in self._making or len(self._making) >= _DEEPEST:
            return None
        if any(argument.kind == "wildcard" for argument in type.arguments):
            if any(argument.name != "?" for argument in type.arguments):
                return None
            type = instance_type(self.resolver, owner)
        inner = Values(self.resolver, self.imports, self.abilities, self.block, (*self._making, owner))
        if owner.name.endswith("Builder") and owner.outer and (start := next(inner._other_ways(owner, type), None)):
            return start
        if constructors := self.constructors(owner):
            return inner.construct(min(constructors, key=self._effort), type)
        return next(inner._other_ways(owner, type), None)

    def constructors(self, owner: Class) -> list[Method]:
        usable = [each for each in owner.constructors if self.resolver.can_use(each, owner.unit)]
        return [] if owner.is_abstract or owner.kind == "enum" else usable

    def construct(self, constructor: Method, type: Type, *, named: bool = False, given: Mapping[str, str] = {}) -> str:
        owner = constructor.owner
        arguments = self.arguments(constructor, type, named=named, given=given)
        if owner.outer and owner.is_inner:
            outer = owner.outer.type
            instance = self.variable(outer, variable_for(outer), self.made(owner.outer, outer))
            return f"{instance}.new {owner.name}{'<>' * bool(type.arguments)}({arguments})"
        infers = type.arguments and self.abilities.java >= 8 and not is_overloaded(self.resolver, constructor, type)
        return f"new {self.imports.write(type.raw) + '<>' if infers else self.imports.write(type)}({arguments})"

    def _other_ways(self, owner: Class, type: Type) -> Iterator[str]:
        """Singletons, factories, builders and nested subclasses."""

        def gives(member: Method | Field, result: Type | None) -> bool:
            fits = result is not None and (result == type or (not type.arguments and result.raw == type))
            return fits and self.resolver.can_use(member, owner.unit)

        def makers(source: Class, *, static: bool) -> list[Method]:
            methods = (each for each in source.methods if ("static" in each.modifiers) == static)
            found = (each for each in methods if each.result.simple == owner.name)
            usable = (each for each in found if gives(each, signature_of(self.resolver, each, source.type).result))
            return sorted(usable, key=self._effort)

        for field in owner.fields:
            if "static" in field.modifiers and gives(field, self.resolver.resolve(field.type, field)):
                yield f"{self.imports.write(type.raw)}.{field.name}"
        for source in owner.outwards():
            for factory in makers(source, static=True):
                yield f"{self.imports.write(source.type)}.{factory.name}({self.arguments(factory, source.type)})"
        for nested in (each for each in owner.nested.values() if self.resolver.can_name(each.type)):
            for finish in makers(nested, static=False) if not nested.is_inner else ():
                if start := self.made(nested, nested.type):
                    yield f"{start}{self._texts_for(nested)}.{finish.name}({self.arguments(finish, nested.type)})"
            is_subclass = not type.arguments and type in self.resolver.supertypes(nested)
            if is_subclass and (instance := self.made(nested, nested.type)):
                yield instance

    def _texts_for(self, builder: Class) -> str:
        """The steps that take a text, since many builders refuse to finish without one."""
        steps = [
            f'.{step.name}("{step.name}")'
            for step in builder.methods
            if [self.resolver.resolve(each.type, step) for each in step.parameters] == [STRING]
            and step.result.name == builder.name
            and "public" in step.modifiers
            and not (step.throws or step.variables or "static" in step.modifiers or "Deprecated" in step.annotations)
        ]
        return "".join(steps[:_MOST_STEPS])

    def _effort(self, method: Method) -> tuple[bool, bool, int, int]:
        types = [self.resolver.resolve(each.type, method) for each in method.parameters]
        hard = sum(not (type.kind == "primitive" or type.qualified in jdk.VALUES) for type in types)
        return "public" not in method.modifiers, "Deprecated" in method.annotations, hard, len(types)

    def _null(self, slot: Slot, method: Method) -> str:
        """A cast tells the overloads apart, if the type can be written at all."""
        several_bounds = any(len(bounds) > 1 for bounds in method.variables.values())
        written = next(each.type for each in method.parameters if each.name == slot.name)
        bounds = [self.resolver.resolve(bound.raw, method) for bound in method.variables.get(written.name, ())]
        can_intersect = self.abilities.java >= 8 and not written.dimensions and all(map(self.resolver.can_name, bounds))
        if len(bounds) > 1 and can_intersect:
            return f"({' & '.join(map(self.imports.write, bounds))}) null"
        is_ours = slot.erased.kind == "doubtful" and method.owner.unit is self.resolver.sources.unit
        rivals = sum(each.name == method.name and each.takes(len(method.parameters)) for each in method.owner.methods)
        can_cast = (is_ours and rivals != 1) or (self.resolver.can_name(slot.erased) and not several_bounds)
        return f"({self.imports.write(slot.erased)}) null" if can_cast else "null"

    def _array(self, type: Type, name: str) -> str:
        written, depth = self.imports.write(type.element.raw), type.dimensions
        element = "null" if type.arguments else self.inline(type.element, name)
        if element == "null":
            return f"new {written}{'[0]' * depth}"
        return f"new {written}{'[]' * depth} {'{' * depth}{element}{'}' * depth}"

    def _sample(self, type: Type, name: str) -> str:
        known, elements = type.qualified, [_within(argument) for argument in type.arguments]
        if known == "java.lang.Class":
            target = elements[0] if elements else OBJECT
            return "null" if target.arguments else f"{self.imports.write(target)}.class"
        if known in jdk.SAMPLES:
            if known in jdk.CHECKED_SAMPLES:
                self.block.may_throw()
            return self._filled_in(jdk.SAMPLES[known], type).replace("%", name)
        if known in jdk.FILLED and elements and self.abilities.java >= 8:
            hints = ("key", "value") if len(elements) == 2 else (re.sub(r"(?<=[a-z]{2}[^su])s$", "", name),)
            listed = [self.inline(element, hint) for element, hint in zip(elements, hints, strict=False)]
            if "null" not in listed:
                # `List.of` would take an array for its elements.
                is_old = self.abilities.java < 9 or elements[0].dimensions > 0
                return f"{self._filled_in(jdk.FILLED[known][is_old], type)}({', '.join(listed)})"
        empty = self._filled_in(jdk.EMPTY.get(known, "null"), type)
        return empty if elements and self.abilities.java >= 7 else empty.replace("<>", "")

    def _lambda(self, type: Type) -> str:
        count, body = jdk.LAMBDAS[type.qualified]
        if body is None:
            result = _within(type.arguments[-1]) if type.arguments else OBJECT
            body = '"value"' if result in (OBJECT, STRING) else self.variable(result, variable_for(result.element))
        names = [self.block.name(name) for name in (("left", "right") if count == 2 else ("each",) * count)]
        return f"{names[0] if count == 1 else '(' + ', '.join(names) + ')'} -> {body}"

    def _filled_in(self, sample: str, type: Type) -> str:
        def written(found: re.Match[str]) -> str:
            return self.imports.type(found[1]) if found[1] else self.imports.write(type.raw)

        return re.sub(r"\$((?:[a-z]+\.)+[A-Z]\w*)?", written, sample)


def _without_wildcards(type: Type) -> Type:
    """`List<? extends T>` as one would declare it. The JDK's containers take any type argument."""
    is_container = type.qualified in jdk.VALUES or type.qualified in jdk.LAMBDAS
    if not is_container or type.dimensions or type.qualified == "java.lang.Class":
        return type
    return type._replace(arguments=tuple(map(_within, type.arguments)))


def _within(argument: Type) -> Type:
    """A type that a type argument allows."""
    return argument if argument.kind != "wildcard" else argument.arguments[0] if argument.arguments else OBJECT
