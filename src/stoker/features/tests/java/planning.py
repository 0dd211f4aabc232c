"""The tests for one file's classes, as a template gets them."""

from collections import Counter
from dataclasses import dataclass, field

from stoker.features.tests.java.calls import Calls
from stoker.features.tests.java.declarations import Class, Method
from stoker.features.tests.java.frameworks import Abilities
from stoker.features.tests.java.generics import instance_type, signature_of
from stoker.features.tests.java.resolving import Resolver
from stoker.features.tests.java.stubs import Stubs
from stoker.features.tests.java.subject import Subject, set_up
from stoker.features.tests.java.types import OBJECT, VOID, Type
from stoker.features.tests.java.values import Values
from stoker.features.tests.java.writing import Block, Imports, capitalised, wrapped

_INDENT = "    "
_MOST_HINTS = 3


@dataclass(frozen=True)
class Test:
    name: str
    lines: list[str]
    throws: str


@dataclass
class Planner:
    resolver: Resolver
    imports: Imports
    abilities: Abilities
    has_usual_accessors: bool
    """False where Lombok is set to name them in some other way."""
    subject: Subject | None = None
    setup: Block = field(default_factory=Block)
    tests: list[Test] = field(default_factory=list)
    static_mocks: dict[Type, None] = field(default_factory=dict)
    sets_fields: bool = False
    _names: Block = field(default_factory=Block)

    def plan(self, main: Class) -> None:
        if any("static" not in method.modifiers for method in self._methods(main)):
            self.subject = set_up(self._values(self.setup), main, as_fields=True)
            self.sets_fields = self.subject.sets_fields
            self.setup.lines = wrapped(self.setup.lines)
        for top in self.resolver.sources.unit.classes.values():
            for owner in top.inwards():
                if self.resolver.can_name(owner.type):
                    self._plan_class(owner, "test" if owner is main else f"test{owner.name}")
        if not self.tests and not main.is_abstract:
            self._add(f"test{main.name}", Block(), f"what {main.name} holds")

    def _plan_class(self, owner: Class, prefix: str) -> None:
        methods, calls = self._methods(owner), Calls(owner)
        constructors = self._values(Block()).constructors(owner)
        is_made = any("static" not in method.modifiers for method in methods)
        constructors = [each for each in constructors if not (each.implied and (methods or owner.outer))]
        for constructor in constructors if len(constructors) > 1 or not is_made else ():
            self._test_constructor(
                constructor, f"{prefix}Constructor{_overload(constructor) * (len(constructors) > 1)}"
            )
        written = [method for method in methods if not method.implied]
        counts = Counter(method.name for method in written)
        for method in written:
            name = prefix + capitalised(method.name) + _overload(method) * (counts[method.name] > 1)
            self._test_method(method, name, calls)
        if implied := [method for method in methods if method.implied]:
            self._test_implied(owner, implied, f"{prefix}GeneratedMethods")

    def _methods(self, owner: Class) -> list[Method]:
        can_be_made = not owner.is_abstract or self._values(Block()).can_mock(owner.type)
        is_sure = owner.kind in ("record", "builder") or self.has_usual_accessors
        return [
            method
            for method in owner.methods
            if not method.modifiers & {"private", "abstract"}
            and (can_be_made or "static" in method.modifiers)
            and (is_sure or not method.implied or method.name in ("equals", "hashCode", "toString", "builder"))
        ]

    def _test_constructor(self, constructor: Method, name: str) -> None:
        values = self._new_values()
        type = instance_type(self.resolver, constructor.owner)
        made = values.construct(constructor, type, named=True)
        _paragraph(values.block)
        self._add(name, values.block, f"on {values.variable(type, 'result', made)}")

    def _test_method(self, method: Method, name: str, calls: Calls) -> None:
        values = self._new_values()
        block, owner = values.block, method.owner
        subject = None if "static" in method.modifiers else self._subject_of(owner, values)
        type = subject.type if subject else owner.type
        target = subject.name if subject else self.imports.write(type)
        signature, holder = signature_of(self.resolver, method, type), subject or self.subject
        shared = holder.mocks if holder else {}
        given = {name: name for name, wanted, _ in signature.slots if wanted and shared.get(name) == wanted}
        arguments = values.each_argument(method, type, named=True, given=given)
        call = f"{target}.{method.name}({', '.join(arguments)})"
        mocks, pairs = shared | block.mocks, zip(method.parameters, arguments, strict=True)
        stubs = Stubs(values, subject, {own.name: (it, mocks[it]) for own, it in pairs if it in mocks})
        stubs.add(calls.made_by(method) if self.abilities.mockito else [])
        block.lines += stubs.lines
        start = self._stub_statics(block, stubs)
        _paragraph(block)
        if method.result == VOID:
            block.lines.append(f"{call};")
            wanted = "what it changed"
        else:
            wanted = f"on {values.variable(signature.result or OBJECT, 'result', call)}"
        if stubs.to_verify:
            wanted += f", and verify {', '.join([*stubs.to_verify][:_MOST_HINTS])}"
        self._add(name, block, wanted, start)

    def _stub_statics(self, block: Block, stubs: Stubs) -> int | None:
        """Gives the first line of a `try` block that is left open."""
        self.static_mocks |= dict.fromkeys(stubs.static_mocks)
        written = {self.imports.write(type): name for type, name in stubs.static_mocks.items()}
        start = None
        if written and self.abilities.statics == "powermock":
            mock = self.imports.static("org.powermock.api.mockito.PowerMockito.mockStatic")
            block.lines += [f"{mock}({type}.class);" for type in written]
        elif written:
            mock = self.imports.static("org.mockito.Mockito.mockStatic")
            control = self.imports.type("org.mockito.MockedStatic")
            opened = (f"{control}<{type}> {name} = {mock}({type}.class)" for type, name in written.items())
            block.lines += ("try (" + f";\n{_INDENT * 2}".join(opened) + ") {").split("\n")
            start = len(block.lines)
        block.lines += stubs.static_lines
        return start

    def _test_implied(self, owner: Class, methods: list[Method], name: str) -> None:
        """One test for all that the compiler and Lombok wrote, which few would test one by one."""
        values = self._new_values()
        is_made = any("static" not in method.modifiers for method in methods)
        subject = self._subject_of(owner, values) if is_made else None
        for method in sorted(methods, key=lambda method: not method.parameters or method.name == "equals"):
            own = subject if "static" not in method.modifiers else None
            target, type = (own.name, own.type) if own else (self.imports.write(owner.type), owner.type)
            given = {"name": f'"{owner.constants[0]}"'} if method.name == "valueOf" and owner.constants else {}
            call = f"{target}.{method.name}({values.arguments(method, type, given=given)})"
            values.block.lines.append(f"{call};")
        self._add(name, values.block, "on what these return")

    def _subject_of(self, owner: Class, values: Values) -> Subject:
        if self.subject and self.subject.owner is owner:
            return self.subject
        subject = set_up(values, owner, as_fields=False)
        self.sets_fields |= subject.sets_fields
        return subject

    def _add(self, name: str, block: Block, wanted: str, try_start: int | None = None) -> None:
        _paragraph(block)
        lines = [*block.lines, f"// TODO: assert {wanted}"]
        if try_start is not None:
            lines[try_start:] = [*(line and _INDENT + line for line in lines[try_start:]), "}"]
        self.tests.append(Test(self._names.name(name), wrapped(lines), self.throws_of(block)))

    def throws_of(self, block: Block) -> str:
        return block.throws and f" throws {self.imports.type(f'java.lang.{block.throws}')}"

    def _new_values(self) -> Values:
        return self._values(Block([self.subject.name, *self.subject.mocks] if self.subject else []))

    def _values(self, block: Block) -> Values:
        return Values(self.resolver, self.imports, self.abilities, block)


def _overload(method: Method) -> str:
    names = [capitalised(each.type.simple) + "Array" * each.type.dimensions for each in method.parameters]
    return f"With{'And'.join(names)}" if names else ""


def _paragraph(block: Block) -> None:
    if block.lines:
        block.lines.append("")
