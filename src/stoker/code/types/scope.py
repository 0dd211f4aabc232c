"""What expressions mean at one place in a file."""

import re
from collections.abc import Sequence

from stoker.code import FUNCTION_KINDS, Binding, language_named, terms
from stoker.code.declarations import Declared
from stoker.code.imports.names import Module
from stoker.code.types.catalogue import Catalogue, Member
from stoker.code.types.expressions import INDEX, Chain, Step, read_expression
from stoker.code.types.values import Value, doubted, element, library_member
from stoker.code.types.written import TUPLE

_DEEPEST = 6
_OWN_TYPE = ("Self", "this")
_MAKERS = re.compile(r"\bmake_(?:unique|shared)<(.+?)>\(|^new\(([\w.]+)\)$|^make\(([^,]+)")

OF_EVERY_OBJECT = frozenset(
    """toString equals hashCode getClass notify notifyAll wait clone finalize class this new super
    ToString Equals GetHashCode GetType MemberwiseClone ReferenceEquals Deconstruct
    valueOf hasOwnProperty toLocaleString isPrototypeOf propertyIsEnumerable constructor prototype name call apply bind
    mro register template operator""".split()  # noqa: SIM905
)


class Scope:
    def __init__(
        self, catalogue: Catalogue, path: str, around: Declared | None, bindings: Sequence[Binding] = (), depth: int = 0
    ) -> None:
        self.catalogue, self.path, self.around, self.bindings = catalogue, path, around, bindings
        self.language = language_named(catalogue.names.outline(path).language)
        self.family = catalogue.names.family(path)
        self._depth = depth

    def evaluate(self, chain: Chain | None, *, guess: bool = True) -> Value | None:
        """With `guess`, a name of unknown type that is spelt like a project's type is taken for one, in doubt."""
        if chain is None or self._depth > _DEEPEST:
            return None
        steps = chain.steps
        if chain.cast:
            value = self.catalogue.read(chain.cast, self.path, self.around)
        else:
            value = self._root(steps[0]) or (self._guess(steps[0]) if guess else None)
            steps = steps[1:]
        for step in steps:
            value = (self._member(value, step) if value else None) or (self._guess(step) if guess else None)
        return doubted(value, chain.certain)

    def own_types(self) -> list[Value]:
        """The types whose code this is, the innermost first."""
        found = []
        for outer in self.around.outward() if self.around else ():
            is_object = self.family == "javascript" and outer is not self.around and outer.symbol.kind != "namespace"
            is_type = outer.is_type or (is_object and outer.symbol.kind not in FUNCTION_KINDS)
            if owner := outer if is_type else self.catalogue.owner_of(outer):
                # In a dynamic language a class may count on what a subclass or a fellow base provides.
                found.append(Value(owner.symbol.name, owner, exact=self.family != "python"))
        return found

    def lacks(self, receiver: Value | None, name: str) -> bool:
        """Whether the receiver certainly has no such member."""
        if receiver is None or not self.is_closed(receiver) or name in OF_EVERY_OBJECT or name.startswith("__"):
            return False
        return name not in self.catalogue.members(receiver).by_name and name != receiver.name

    def is_closed(self, receiver: Value) -> bool:
        return receiver.exact and not receiver.is_foreign and self.catalogue.members(receiver).complete

    def type_of(self, member: Member, *, called: bool, receiver: Value | None = None) -> Value | None:
        """What a declaration gives when it is named, or called."""
        declared, symbol = member.declared, member.declared.symbol
        if declared.is_type or symbol.kind == "namespace":
            written = (
                self.catalogue.read(symbol.name, declared.path, declared.parent) if symbol.kind == "type" else None
            )
            value = written or Value(symbol.name, declared)
            return value._replace(static=not called)
        if called != (symbol.kind in FUNCTION_KINDS):
            return Value(symbol.name, declared, static=True, exact=False) if symbol.kind == "function" else None
        if symbol.type.strip("'\"") in _OWN_TYPE:
            return receiver and receiver._replace(static=False)
        if symbol.kind == "enum_member" and declared.parent:
            return Value(declared.parent.symbol.name, declared.parent, exact=False)
        if symbol.type:
            return self.catalogue.read(symbol.type, declared.path, declared, member.arguments)
        if symbol.kind in FUNCTION_KINDS:
            is_constructor = self.family == "javascript" and symbol.name[:1].isupper()
            return Value(symbol.name, declared, exact=False) if is_constructor else None
        if declared.children:  # an object literal
            return Value(symbol.name, declared, exact=False)
        return doubted(self._initial_value(declared))

    def local(self, index: int) -> Value | None:
        """The type of one of the bindings."""
        binding = self.bindings[index]
        if binding.type:
            return self.catalogue.read(binding.type, self.path, self.around)
        earlier = Scope(self.catalogue, self.path, self.around, self.bindings[:index], self._depth + 1)
        if made := _MAKERS.search(binding.value):
            return doubted(self.catalogue.read(next(filter(None, made.groups())), self.path, self.around))
        value = earlier.evaluate(read_expression(binding.value), guess=False) if binding.value else None
        if binding.iterates:
            return element(value, binding.position, self.family)
        if value and value.name in (TUPLE, "tuple", "Tuple") and self._is_unpacked(index):
            return value.arguments[binding.position] if binding.position < len(value.arguments) else None
        is_reassigned = sum(other.name == binding.name for other in self.bindings) > 1
        return None if binding.position else doubted(value, not (is_reassigned and self.family == "python"))

    def _is_unpacked(self, index: int) -> bool:
        return self.family == "go" or any(binding.position for binding in self.bindings[index : index + 2])

    def _root(self, step: Step) -> Value | None:
        own = self.own_types()
        if self.language and step.name in self.language.self_names and own:
            return own[0]._replace(static=step.name == "cls" and not step.called)
        if step.name in ("super", "base") and own and (step.name == "base") == (self.family == "csharp"):
            parents = self.catalogue.supertypes(own[0])
            return doubted(parents[0], self.family != "python") if parents else None
        for index in reversed(range(len(self.bindings))):
            if self.bindings[index].name == step.name:
                value = self.local(index)
                return value if not step.called else value._replace(static=False) if value and value.static else None
        for owner in own if self.language and self.language.implicit_self else ():
            if step.name in self.catalogue.members(owner).by_name:
                return self._member(owner, step)
        meaning = self.catalogue.find(step.name, self.path, self.around)
        if isinstance(meaning, Declared):
            # A base class from a library may have a member of this name, which would win.
            is_sure = not (own and self.language and self.language.implicit_self and step.name[:1].islower())
            return doubted(self.type_of(Member(meaning), called=step.called), is_sure)
        return self.catalogue.of_meaning(meaning) or self._from_library(step.name)

    def _from_library(self, name: str) -> Value | None:
        imports = self.catalogue.names.outline(self.path).imports
        return Value(name) if any(local == name for item in imports for _, local in item.names) else None

    def _member(self, value: Value, step: Step) -> Value | None:
        if value.module:
            meaning = self.catalogue.names.member(value.module, step.name) if value.module.files else None
            if isinstance(meaning, Declared):
                return self.type_of(Member(meaning), called=step.called)
            return self.catalogue.of_meaning(meaning) if isinstance(meaning, Module) else None
        if not value.declared:
            return library_member(value, step.name)
        if step.name == INDEX:
            return value._replace(exact=False) if self.family == "c" else None  # a pointer, used as an array
        members = self.catalogue.members(value).by_name.get(step.name, [])
        fitting = [member for member in members if (member.declared.symbol.kind in FUNCTION_KINDS) == step.called]
        if not (members := fitting or members):
            return None
        overloads = {member.declared.symbol.type for member in members if member.depth == members[0].depth}
        result = self.type_of(members[0], called=step.called, receiver=value)
        return doubted(result, value.exact and len(overloads) == 1)

    def _initial_value(self, declared: Declared) -> Value | None:
        """Of an untyped field or variable. `self.repo = repo` has the type of the constructor's parameter."""
        symbol, parent = declared.symbol, declared.parent
        setters = [
            Binding(parameter.name, parameter.type)
            for sibling in (parent.children if parent else ())
            if sibling.symbol.start_line <= symbol.start_line <= sibling.symbol.end_line
            for parameter in sibling.symbol.parameters
        ]
        scope = Scope(self.catalogue, declared.path, parent, setters, self._depth + 1)
        return scope.evaluate(read_expression(symbol.value), guess=False) if symbol.value else None

    def _guess(self, step: Step) -> Value | None:
        parts = [part for part in terms.split(step.name) if part not in ("m", "get", "new", "create")]
        for start in range(min(len(parts), 2)):
            name = "".join(parts[start:])
            if len(name) > 3 and (declared := self.catalogue.named_like(name, self.path)):
                return Value(declared.symbol.name, declared, static=step.name == declared.symbol.name, exact=False)
        return None
