"""What expressions mean at one place in a file."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from stoker.code import FUNCTION_KINDS, Binding, terms
from stoker.code.declarations import Declaration
from stoker.code.resolution.containers import container_member
from stoker.code.resolution.expressions import INDEX, Chain, ChainStep, parse_expression
from stoker.code.resolution.type_refs import TUPLE
from stoker.code.resolution.types import Meaning, Member, Type

if TYPE_CHECKING:
    from stoker.code.resolution.resolver import Resolver

_DEEPEST = 6
_OWN_TYPE = ("Self", "this")


class CallTarget(NamedTuple):
    receiver: Type | None
    """The type that it is called on, if that is known."""
    declarations: list[Declaration]
    """Every overload, the nearest first. Empty for a library's function, and if it cannot be told."""


class Scope:
    def __init__(
        self,
        resolver: "Resolver",
        path: str,
        around: Declaration | None,
        bindings: Sequence[Binding] = (),
        depth: int = 0,
    ) -> None:
        self.resolver, self.path, self.around, self.bindings = resolver, path, around, bindings
        self.semantics = resolver.semantics(path)
        self._depth = depth

    def type_of(self, expression: str | Chain | None, *, guess: bool = False) -> Type | None:
        """With `guess`, a name of unknown type that is spelt like one of the project's types is taken for one."""
        chain = parse_expression(expression) if isinstance(expression, str) else expression
        if chain is None or self._depth > _DEEPEST:
            return None
        steps = chain.steps
        if chain.cast:
            type = self._written(chain.cast)
        else:
            type = self._first_step(steps[0]) or (self._guess(steps[0]) if guess else None)
            steps = steps[1:]
        for step in steps:
            type = (self._next_step(type, step) if type else None) or (self._guess(step) if guess else None)
        return type and type.exact_if(chain.exact)

    def resolve_call(self, callee: Chain) -> CallTarget:
        """Where a call goes. `callee` is what stands before its arguments, such as `order.lines().add`."""
        name, is_member = callee.steps[-1].name, bool(callee.cast or callee.steps[1:])
        receiver = self.type_of(callee._replace(steps=callee.steps[:-1])) if is_member else None
        for owner in filter(None, [receiver] if is_member else self.implicit_receivers()):
            if members := self.resolver.members(owner).by_name.get(name):
                return CallTarget(owner, [member.declaration for member in members])
        found = None if is_member else self.resolver.look_up(self.path, name, self.around)
        return CallTarget(receiver, [found] if isinstance(found, Declaration) else [])

    def own_types(self) -> list[Type]:
        """The types whose code this is, the innermost first."""
        found = []
        for outer in self.around.outward() if self.around else ():
            is_object = outer is not self.around and outer.symbol.kind not in ("namespace", *FUNCTION_KINDS)
            is_type = outer.is_type or (is_object and self.semantics.has_prototypes)
            if owner := outer if is_type else self.resolver.owner_of(outer):
                found.append(Type.of(owner, exact=not self.semantics.is_dynamic))
        return found

    def implicit_receivers(self) -> list[Type]:
        """The types whose members can be used with no receiver."""
        language = self.semantics.language
        return self.own_types() if language and language.implicit_self else []

    def is_closed(self, receiver: Type) -> bool:
        """Whether all of the receiver's members are known."""
        return self._is_fully_declared(receiver) and not self.semantics.has_library_extensions

    def lacks(self, receiver: Type | None, name: str) -> bool:
        """Whether the receiver certainly has no such member."""
        is_universal = name in self.semantics.universal_members or name.startswith("__")
        if receiver is None or is_universal or name == receiver.name or not self._is_fully_declared(receiver):
            return False
        members = self.resolver.members(receiver).by_name.get(name, ())
        is_declared = any(self.semantics.can_name(member.declaration) for member in members)
        return not is_declared and not self.semantics.may_have_member(self, receiver, name)

    def _is_fully_declared(self, receiver: Type) -> bool:
        return receiver.exact and not receiver.is_foreign and self.resolver.members(receiver).complete

    def _written(self, type: str) -> Type | None:
        return self.resolver.resolve_type(type, self.path, self.around).known

    def _first_step(self, step: ChainStep) -> Type | None:
        own, semantics = self.own_types(), self.semantics
        if own and semantics.language and step.name in semantics.language.self_names:
            return own[0]._replace(static=step.name == semantics.own_class_name and not step.called)
        if own and step.name == semantics.super_name:
            parents = self.resolver.supertypes(own[0])
            return parents[0].exact_if(not semantics.is_dynamic).known if parents else None
        for index in reversed(range(len(self.bindings))):
            if self.bindings[index].name == step.name:
                type = self._type_of_local(index)
                if step.called:  # which makes an instance, if the variable holds a class
                    return type._replace(static=False) if type and type.static else None
                return type
        receivers = self.implicit_receivers()
        for owner in receivers:
            if step.name in self.resolver.members(owner).by_name:
                return self._next_step(owner, step)
        if meaning := self.resolver.look_up(self.path, step.name, self.around):
            # A base class from a library may have a member of this name, which would win.
            may_be_hidden = receivers and step.name[:1].islower() and isinstance(meaning, Declaration)
            type = self._type_of_meaning(meaning, step)
            return type and type.exact_if(not may_be_hidden)
        imports = self.resolver.outline(self.path).imports
        return Type(step.name) if any(local == step.name for each in imports for _, local in each.names) else None

    def _next_step(self, receiver: Type, step: ChainStep) -> Type | None:
        if receiver.module:
            meaning = self.resolver.export(receiver.module, step.name) if receiver.module.files else None
            return self._type_of_meaning(meaning, step) if meaning else None
        if not receiver.declaration:
            return container_member(receiver, step.name)
        if step.name == INDEX:
            return receiver.as_guess() if self.semantics.has_pointers else None
        by_name = self.resolver.members(receiver).by_name
        if step.name not in by_name and not step.called:
            getter = next((name for name in self.semantics.getters(step.name) if name in by_name), None)
            return self._next_step(receiver, ChainStep(getter, called=True)) if getter else None
        members = by_name.get(step.name, [])
        fitting = [each for each in members if (each.declaration.symbol.kind in FUNCTION_KINDS) == step.called]
        if not (members := fitting or members):
            return None
        overloads = {member.declaration.symbol.type for member in members if member.depth == members[0].depth}
        result = self._type_of_member(members[0], receiver, called=step.called)
        return result and result.exact_if(receiver.exact and len(overloads) == 1)

    def _type_of_meaning(self, meaning: Meaning, step: ChainStep) -> Type | None:
        if isinstance(meaning, Declaration):
            return self._type_of_member(Member(meaning), None, called=step.called)
        return Type.of(meaning)

    def _type_of_member(self, member: Member, receiver: Type | None, *, called: bool) -> Type | None:
        """What a declaration gives when it is named, or called."""
        declaration, symbol, resolve = member.declaration, member.declaration.symbol, self.resolver.resolve_type
        if declaration.is_type or symbol.kind == "namespace":
            target = resolve(symbol.name, declaration.path, declaration.parent).known if symbol.kind == "type" else None
            return (target or Type.of(declaration))._replace(static=not called)
        if called != (symbol.kind in FUNCTION_KINDS):
            return Type.of(declaration, static=True, exact=False) if symbol.kind == "function" else None
        if symbol.type.strip("'\"") in _OWN_TYPE:
            return receiver and receiver._replace(static=False)
        if symbol.kind == "enum_member" and declaration.parent:
            return Type.of(declaration.parent, exact=False)
        if symbol.type:
            return resolve(symbol.type, declaration.path, declaration, member.bindings).known
        if symbol.kind in FUNCTION_KINDS:
            is_constructor = self.semantics.has_prototypes and symbol.name[:1].isupper()
            return Type.of(declaration, exact=False) if is_constructor else None
        if declaration.children:  # an object literal
            return Type.of(declaration, exact=False)
        initial = self._type_of_initializer(declaration)
        return initial and initial.as_guess()

    def _type_of_initializer(self, variable: Declaration) -> Type | None:
        """`self.repo = repo` has the type of the constructor's parameter."""
        symbol, parent = variable.symbol, variable.parent
        parameters = [
            Binding(parameter.name, parameter.type)
            for sibling in (parent.children if parent else ())
            if sibling.symbol.start_line <= symbol.start_line <= sibling.symbol.end_line
            for parameter in sibling.symbol.parameters
        ]
        return Scope(self.resolver, variable.path, parent, parameters, self._depth + 1).type_of(symbol.value)

    def _type_of_local(self, index: int) -> Type | None:
        binding, semantics = self.bindings[index], self.semantics
        if binding.type:
            return self._written(binding.type)
        if allocated := semantics.allocated_type(binding.value):
            type = self._written(allocated)
            return type and type.as_guess()
        earlier = Scope(self.resolver, self.path, self.around, self.bindings[:index], self._depth + 1)
        if not (type := earlier.type_of(binding.value)):
            return None
        if binding.iterates:
            element = semantics.loop_variable(type, binding.position).known
            return element and element.as_guess()
        is_unpacked = semantics.always_unpacks or any(each.position for each in self.bindings[index : index + 2])
        if is_unpacked and type.name in (TUPLE, "tuple", "Tuple"):
            return type.arguments[binding.position].known if binding.position < len(type.arguments) else None
        is_reassigned = [other.name for other in self.bindings].count(binding.name) > 1
        return None if binding.position else type.exact_if(not (is_reassigned and semantics.is_dynamic))

    def _guess(self, step: ChainStep) -> Type | None:
        parts = [part for part in terms.split(step.name) if part not in ("m", "get", "new", "create")]
        for start in range(min(len(parts), 2)):
            name = "".join(parts[start:])
            if len(name) > 3 and (found := self.resolver.type_named_like(name, self.path)):
                return Type.of(found, static=step.name == found.symbol.name, exact=False)
        return None
