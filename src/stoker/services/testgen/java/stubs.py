"""Stubs for the calls that a method makes. Where the types are not certain, a stub is only a comment."""

from dataclasses import dataclass, field

from stoker.services.testgen.java.calls import Invocation
from stoker.services.testgen.java.declarations import Class, Method
from stoker.services.testgen.java.generics import Signature, Slot, is_overloaded, signature_of
from stoker.services.testgen.java.subject import Subject
from stoker.services.testgen.java.types import VOID, Type, parse_type
from stoker.services.testgen.java.values import Values
from stoker.services.testgen.java.writing import variable_for

_UNSTUBBABLE = {"equals", "hashCode", "getClass", "toString", "wait", "notify", "notifyAll"}


@dataclass
class Stubs:
    values: Values
    lines: list[str] = field(default_factory=list)
    static_lines: list[str] = field(default_factory=list)
    static_mocks: dict[Type, str] = field(default_factory=dict)
    """The classes whose static methods are stubbed, each with the variable that controls that."""
    _done: set[tuple[str, Method]] = field(default_factory=set)

    def add(self, call: Invocation, caller: Method, subject: Subject | None) -> None:
        if call.name in _UNSTUBBABLE:
            return
        if subject and call.receiver in subject.held_in:
            mock = subject.held_in[call.receiver]
            self._on_mock(call, mock, subject.mocks[mock])
        elif self.values.abilities.statics and call.receiver[0].isupper():
            type = self.values.resolver.resolve(parse_type(call.receiver), caller)
            owner = self.values.resolver.declared(type)
            if owner and owner.unit is not caller.owner.unit and self.values.resolver.can_name(type):
                self._on_class(call, owner)

    def _on_mock(self, call: Invocation, mock: str, type: Type) -> None:
        candidates = self._candidates(call, type)
        if not candidates:
            hint = f"// TODO: stub {mock}.{call.name}({'...' if call.arguments else ''})"
            self.lines += [hint] if hint not in self.lines else []
        for method, receiver, signature in candidates:
            is_final = "final" in method.modifiers and not self.values.abilities.mocks_finals
            if is_final or "static" in method.modifiers or not self._is_new(mock, method):
                continue
            matchers, is_typed = self._matchers(method, type, signature)
            invocation = f"{method.name}({matchers})"
            if method.result == VOID:
                self.lines.append(f"{self._mockito('doNothing')}().when({mock}).{invocation};")
            elif self._returns_its_argument(method):
                answer = self.values.block.name("call")
                self.values.block.names.remove(answer)  # a lambda's parameter is free again after it
                stub = f"{self._mockito('doAnswer')}({answer} -> {answer}.getArgument(0))"
                self.lines.append(f"{stub}.when({mock}).{invocation};")
            elif is_typed and not receiver.has("wildcard"):
                value = self._result(signature, inline=True)
                self.lines.append(f"{self._mockito('when')}({mock}.{invocation}).thenReturn({value});")
            else:  # `doReturn` takes any type
                value = self._result(signature, inline=False)
                self.lines.append(f"{self._mockito('doReturn')}({value}).when({mock}).{invocation};")

    def _on_class(self, call: Invocation, owner: Class) -> None:
        for method, _, signature in self._candidates(call, owner.type):
            # A factory such as `Result.ok(x)` is part of the answer, and a check such as `notNull(x)` has none.
            is_factory = method.result.simple == owner.name and call.name != "getInstance"
            is_wanted = method.owner is owner and "static" in method.modifiers and not method.implied
            is_plain = not (is_factory or method.variables or method.result == VOID or owner.kind == "enum")
            if not (is_wanted and is_plain and self._is_new("", method)):
                continue
            imports = self.values.imports
            matchers, is_typed = self._matchers(method, owner.type, signature)
            invocation = f"{imports.write(owner.type)}.{method.name}({matchers})"
            if owner.type not in self.static_mocks:
                self.static_mocks[owner.type] = self.values.block.name(f"{variable_for(owner.type)}Mock")
            if self.values.abilities.statics == "mockito":
                start = f"{self.static_mocks[owner.type]}.when(() -> {invocation})"
            elif is_typed:
                start = f"{self._mockito('when')}({invocation})"
            else:
                start = f"{imports.type('org.mockito.Mockito')}.<{imports.type('java.lang.Object')}>when({invocation})"
            self.static_lines.append(f"{start}.thenReturn({self._result(signature, inline=False)});")

    def _candidates(self, call: Invocation, type: Type) -> list[tuple[Method, Type, Signature]]:
        """The methods that the call may mean, of those that a test can call for certain."""
        resolver = self.values.resolver
        found: dict[tuple[Type, ...], tuple[Method, Type, Signature]] = {}
        for above, owner in resolver.ancestry(type):
            for method in owner.methods if owner else ():
                if method.name == call.name and method.takes(len(call.arguments)):
                    signature = signature_of(resolver, method, above)
                    erased = tuple((slot.type or slot.erased).raw for slot in signature.slots)
                    found.setdefault(erased, (method, above, signature))

        def likeness(types: tuple[Type, ...]) -> int:
            pairs = zip(types, call.arguments, strict=False)
            return sum(bool(b and (a.simple, a.dimensions) == (b.simple, b.dimensions)) for a, b in pairs)

        best = max(map(likeness, found), default=0)
        return [
            (method, above, signature)
            for types, (method, above, signature) in found.items()
            if likeness(types) == best
            and resolver.can_use(method, method.owner.unit)
            and (signature.result and all(slot.type for slot in signature.slots))
        ]

    def _matchers(self, method: Method, receiver: Type, signature: Signature) -> tuple[str, bool]:
        """The arguments, and whether the call then has exactly the signature's result."""
        values = self.values
        values.block.calls(values.resolver, method)
        must_type = values.abilities.java < 8 or method.varargs or is_overloaded(values.resolver, method, receiver)
        home = "org.mockito.ArgumentMatchers" if values.abilities.mockito >= (2,) else "org.mockito.Matchers"

        def matcher(slot: Slot) -> str:
            type = slot.type or slot.erased
            if type.is_primitive:
                return f"{values.imports.static(f'{home}.any{type.name.title()}')}()"
            literal = f"{values.imports.write(type.raw)}.class" if must_type else ""
            return f"{values.imports.static(f'{home}.any')}({literal})"

        is_unchecked = must_type and any(slot.type and slot.type.arguments for slot in signature.slots)
        is_vague = method.variables or not signature.result or signature.result.has("wildcard")
        is_erased = signature.result and not signature.result.arguments and method.result.arguments
        is_typed = signature.is_exact and not (is_unchecked or is_vague or is_erased)
        return ", ".join(map(matcher, signature.slots)), is_typed

    def _returns_its_argument(self, method: Method) -> bool:
        abilities, types = self.values.abilities, [each.type for each in method.parameters]
        is_modern = abilities.java >= 8 and abilities.mockito >= (2,)
        return is_modern and method.result.name in method.variables and types == [method.result]

    def _result(self, signature: Signature, *, inline: bool) -> str:
        type = signature.result or VOID
        name = "value" if type.kind == "primitive" or type.package == "java.lang" else variable_for(type.element)
        if type.dimensions or (type.arguments and not inline):
            return self.values.variable(type, name)
        return self.values.inline(type, name)

    def _is_new(self, mock: str, method: Method) -> bool:
        is_new = (mock, method) not in self._done
        self._done.add((mock, method))
        return is_new

    def _mockito(self, name: str) -> str:
        return self.values.imports.static(f"org.mockito.Mockito.{name}")
