"""Stubs for the calls that a method makes. Where the types are not certain, a stub is only a comment."""

from dataclasses import dataclass, field

from stoker.code.nodes import text
from stoker.features.tests.java.calls import Invocation, likeness
from stoker.features.tests.java.declarations import Class, Method
from stoker.features.tests.java.generics import Signature, is_overloaded, signature_of
from stoker.features.tests.java.subject import Subject
from stoker.features.tests.java.types import OBJECT, STRING, VOID, Type, parse_type
from stoker.features.tests.java.values import Values
from stoker.features.tests.java.writing import variable_for

_UNSTUBBABLE = {"equals", "hashCode", "getClass", "toString", "wait", "notify", "notifyAll"}
_FLAGS = ("boolean", "Boolean")


@dataclass
class Stubs:
    values: Values
    subject: Subject | None
    parameters: dict[str, tuple[str, Type]]
    """The variable and type of each argument that is a mock, by its parameter's name."""
    lines: list[str] = field(default_factory=list)
    static_lines: list[str] = field(default_factory=list)
    static_mocks: dict[Type, str] = field(default_factory=dict)
    """The classes whose static methods are stubbed, each with the variable that controls that."""
    to_verify: dict[str, None] = field(default_factory=dict)
    """The calls that are made only for their effect."""
    _done: set[tuple[str, Method]] = field(default_factory=set)
    _kept_real: list[tuple[Method, Signature]] = field(default_factory=list)

    def add(self, calls: list[Invocation]) -> None:
        for call in calls:
            self._add(call)
        for method, signature in self._kept_real:
            if method.owner.type in self.static_mocks:  # which blanks all of a class's static methods
                self.static_lines.append(f"{self._when_static(method, signature)}.thenCallRealMethod();")

    def _add(self, call: Invocation) -> None:
        if call.name in _UNSTUBBABLE:
            return
        if call.on_parameter:
            if call.receiver in self.parameters:
                self._on_mock(call, *self.parameters[call.receiver])
        elif self.subject and call.receiver in self.subject.held_in:
            mock = self.subject.held_in[call.receiver]
            self._on_mock(call, mock, self.subject.mocks[mock])
        elif self.values.abilities.statics and call.receiver[0].isupper():
            type = self.values.resolver.resolve(parse_type(call.receiver), call.caller)
            owner = self.values.resolver.declared(type)
            if owner and owner.unit is not call.caller.owner.unit and self.values.resolver.can_name(type):
                self._on_class(call, owner)

    def _on_mock(self, call: Invocation, mock: str, type: Type) -> None:
        if call.result == VOID:
            self.to_verify[f"{mock}.{call.name}"] = None
        candidates = self._candidates(call, type)
        if call.ends_loop:  # a constant answer might never end it
            candidates = [each for each in candidates if each[0].result.name in _FLAGS]
        if not candidates and call.result != VOID:
            line = self._from_use(call, mock, type)
            line = line or f"// TODO: stub {mock}.{call.name}({'...' if call.arguments else ''})"
            self.lines += [line] if line not in self.lines else []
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
                value = "true, false" if call.ends_loop else self._result(signature.result, inline=True)
                self.lines.append(f"{self._mockito('when')}({mock}.{invocation}).thenReturn({value});")
            else:
                self.lines.append(f"{self._returning(call, signature.result)}.when({mock}).{invocation};")

    def _from_use(self, call: Invocation, mock: str, type: Type) -> str | None:
        """A library's method cannot be read. But a call with the caller's own types compiles as the caller's does."""
        resolver, caller = self.values.resolver, call.caller
        sources = [source for _, source in resolver.ancestry(type)]
        methods = (method for source in sources if source for method in source.methods)
        is_read = any(each.name == call.name and each.takes(len(call.arguments)) for each in methods)
        may_be_protected = any(each in sources for each in caller.owner.outwards())
        if all(sources) or is_read or may_be_protected or call.result is None or None in call.arguments:
            return None
        result, *arguments = (resolver.resolve(each, caller) for each in (call.result, *call.arguments) if each)
        if not all(map(resolver.can_name, (result, *arguments))) or result == OBJECT:
            return None
        if call.ends_loop and result.name not in _FLAGS:
            return None
        invocation = f".when({mock}).{call.name}({', '.join(map(self._exact_matcher, arguments))});"
        if earlier := next((line for line in self.lines if line.endswith(invocation)), None):
            return earlier
        self.values.block.calls(resolver, caller)
        is_daring = "Throwable" in text(caller.body) or "SneakyThrows" in caller.annotations
        self.values.block.may_throw("Throwable" if is_daring else "Exception")
        return self._returning(call, result) + invocation

    def _returning(self, call: Invocation, type: Type | None) -> str:
        """`doReturn` takes any type."""
        values = "true).doReturn(false" if call.ends_loop else self._result(type, inline=False)
        return f"{self._mockito('doReturn')}({values})"

    def _on_class(self, call: Invocation, owner: Class) -> None:
        for method, _, signature in self._candidates(call, owner.type):
            is_wanted = method.owner is owner and "static" in method.modifiers and owner.kind != "enum"
            if not (is_wanted and method.result != VOID and self._is_new("", method)):
                continue
            # A factory such as `Result.ok(x)` is part of the answer, and `notNull(x)` must give back what it got.
            is_factory = method.result.simple == owner.name and call.name != "getInstance"
            if is_factory or method.variables or method.implied or call.ends_loop:
                self._kept_real.append((method, signature))
                continue
            if owner.type not in self.static_mocks:
                self.static_mocks[owner.type] = self.values.block.name(f"{variable_for(owner.type)}Mock")
            value = self._result(signature.result, inline=False)
            self.static_lines.append(f"{self._when_static(method, signature)}.thenReturn({value});")

    def _when_static(self, method: Method, signature: Signature) -> str:
        imports, type = self.values.imports, method.owner.type
        matchers, is_typed = self._matchers(method, type, signature)
        invocation = f"{imports.write(type)}.{method.name}({matchers})"
        if self.values.abilities.statics == "mockito":
            return f"{self.static_mocks[type]}.when(() -> {invocation})"
        if is_typed:
            return f"{self._mockito('when')}({invocation})"
        return f"{imports.type('org.mockito.Mockito')}.<{imports.type('java.lang.Object')}>when({invocation})"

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
        best = max((likeness(list(types), call) for types in found), default=0)
        return [
            (method, above, signature)
            for types, (method, above, signature) in found.items()
            if likeness(list(types), call) == best
            and resolver.can_use(method, method.owner.unit)
            and (signature.result and all(slot.type for slot in signature.slots))
        ]

    def _matchers(self, method: Method, receiver: Type, signature: Signature) -> tuple[str, bool]:
        """The arguments, and whether the call then has exactly the signature's result."""
        values = self.values
        values.block.calls(values.resolver, method)
        must_type = values.abilities.java < 8 or method.varargs or is_overloaded(values.resolver, method, receiver)
        matchers = [self._matcher(slot.type or slot.erased, typed=must_type) for slot in signature.slots]
        if method.varargs and values.abilities.mockito < (5,):  # which would test each element against the class
            last = signature.slots[-1]
            matchers[-1] = f"({values.imports.write((last.type or last.erased).raw)}) {self._matching('any')}()"
        is_unchecked = must_type and any(slot.type and slot.type.arguments for slot in signature.slots)
        is_vague = method.variables or not signature.result or signature.result.has("wildcard")
        is_erased = signature.result and not signature.result.arguments and method.result.arguments
        is_typed = signature.is_exact and not (is_unchecked or is_vague or is_erased)
        return ", ".join(matchers), is_typed

    def _matcher(self, type: Type, *, typed: bool) -> str:
        if type.is_primitive or (typed and type == STRING):
            return f"{self._matching(f'any{type.name.title()}')}()"
        return f"{self._matching('any')}({f'{self.values.imports.write(type.raw)}.class' if typed else ''})"

    def _exact_matcher(self, type: Type) -> str:
        inner = type.arguments[0] if type.arguments else VOID
        if type.qualified == "java.lang.Class" and not type.dimensions and inner.kind == "class" and inner == inner.raw:
            return f"{self._matching('eq')}({self.values.imports.write(inner)}.class)"
        return self._matcher(type, typed=True)

    def _returns_its_argument(self, method: Method) -> bool:
        abilities, types = self.values.abilities, [each.type for each in method.parameters]
        is_modern = abilities.java >= 8 and abilities.mockito >= (2,)
        return is_modern and method.result.name in method.variables and types == [method.result]

    def _result(self, type: Type | None, *, inline: bool) -> str:
        type = type or VOID
        name = _name_for(type)
        if type.dimensions or (type.arguments and not inline):
            return self.values.variable(type, name)
        return self.values.inline(type, name)

    def _is_new(self, mock: str, method: Method) -> bool:
        is_new = (mock, method) not in self._done
        self._done.add((mock, method))
        return is_new

    def _matching(self, name: str) -> str:
        home = "ArgumentMatchers" if self.values.abilities.mockito >= (2,) else "Matchers"
        return self.values.imports.static(f"org.mockito.{home}.{name}")

    def _mockito(self, name: str) -> str:
        return self.values.imports.static(f"org.mockito.Mockito.{name}")


def _name_for(result: Type) -> str:
    """`List<User>` gives `users`."""
    held = result.arguments if result.simple in ("List", "Set", "Collection", "Iterable", "Stream") else ()
    *_, element = held[0].parts() if held and held[0].kind == "wildcard" else held or (result,)
    is_basic = element.kind in ("primitive", "wildcard") or element.package == "java.lang"
    name = "value" if is_basic else variable_for(element.element)
    return name + "s" * bool((held or result.dimensions) and not name.endswith("s"))
