"""What a type's name means where it is written, and whether a test in the subject's package can say it."""

from collections.abc import Iterator
from functools import cache

from stoker.features.tests.java import jdk
from stoker.features.tests.java.declarations import Class, Field, Member, Method, Unit
from stoker.features.tests.java.libraries import library_class
from stoker.features.tests.java.sources import Sources
from stoker.features.tests.java.types import OBJECT, Type, named

Scope = Class | Method | Field
_MOST_ANCESTORS = 60
_MAP_MEMBERS = {"Entry": "java.util.Map.Entry", "SimpleEntry": "java.util.AbstractMap.SimpleEntry"}


class Resolver:
    def __init__(self, sources: Sources) -> None:
        self.sources, self.package = sources, sources.unit.package
        self._supertypes: dict[Class, list[Type]] = {}
        self._lookup = cache(self._look_up)
        self.resolve, self.declared = cache(self._resolve), cache(self._declared)
        self.ancestry, self.can_name = cache(self._ancestry), cache(self._can_name)
        self._own = {each.type.qualified for top in sources.unit.classes.values() for each in top.inwards()}

    def _resolve(self, type: Type, scope: Scope) -> Type:
        arguments = tuple(self.resolve(argument, scope) for argument in type.arguments)
        if type.kind != "written":
            return type._replace(arguments=arguments) if arguments else type
        owner = scope if isinstance(scope, Class) else scope.owner
        found = Type("variable", type.name) if type.name in scope.variables else self._lookup(type.name, owner, True)
        return found._replace(arguments=arguments, dimensions=type.dimensions)

    def _declared(self, type: Type) -> Class | None:
        """Its source, if the project has it."""
        if type.kind != "class" or type.package.startswith("java."):
            return None
        top, *inner = type.name.split(".")
        found = self.sources.find(type.package, top)
        for name in inner:
            found = found.nested.get(name) if found else None
        return found

    def supertypes(self, owner: Class) -> list[Type]:
        if owner not in self._supertypes:
            self._supertypes[owner] = []  # a class may extend itself while it is being typed
            self._supertypes[owner] = [
                self._lookup(written.name, owner, False)._replace(arguments=written.arguments)
                for written in filter(None, (owner.superclass, *owner.interfaces))
            ]
        return self._supertypes[owner]

    def _ancestry(self, type: Type) -> list[tuple[Type, Class | None]]:
        """A type and all above it, with their type arguments. One that is reached through a raw type is raw."""
        found = [(type, self.declared(type) or library_class(type))]
        for below, owner in found:
            if owner is None or len(found) > _MOST_ANCESTORS:
                continue
            bindings = dict(zip(owner.variables, below.arguments, strict=False))
            for written in self.supertypes(owner):
                above = (
                    written.raw if owner.variables and not bindings else self.resolve(written, owner).bound(bindings)
                )
                if all(above.raw != seen.raw for seen, _ in found):
                    found.append((above, self.declared(above) or library_class(above)))
        return found

    def erasure(self, type: Type, scope: Scope) -> Type:
        for _ in range(10):  # one variable may be bounded by another
            if type.kind != "variable":
                return type.raw
            around = (scope, *(scope if isinstance(scope, Class) else scope.owner).outwards())
            declarer = next((each for each in around if type.name in each.variables), scope)
            bounds = declarer.variables.get(type.name)
            type = (self.resolve(bounds[0].raw, declarer) if bounds else OBJECT)._replace(dimensions=type.dimensions)
        return OBJECT

    def can_use(self, member: Member, unit: Unit) -> bool:
        return "public" in member.modifiers or ("private" not in member.modifiers and unit.package == self.package)

    def _can_name(self, type: Type) -> bool:
        for part in type.parts():
            if part.kind in ("variable", "doubtful") or (part.kind == "on demand" and part.package not in self._own):
                return False
            if part.kind == "class" and (owner := self.declared(part)):
                if not all(self.can_use(each, owner.unit) for each in owner.outwards()):
                    return False
                # `Outer<T>.Inner` is only ever written raw, which is a different type inside another.
                if owner.borrows_variables and (part is not type or part.arguments):
                    return False
        return True

    def _look_up(self, name: str, owner: Class, inside: bool) -> Type:
        """`inside` is false for the class's own header, where its members are not in scope."""
        first, *rest = name.split(".")
        found = self._simple(first, owner, inside)
        if found is None and rest and first[:1].islower():
            return self._qualified(name)
        return self._member_path(found or self._unseen(first, owner, inside), rest)

    def _simple(self, name: str, owner: Class, inside: bool) -> Type | None:
        for each in owner.outwards():
            if name in each.variables:
                return Type("variable", name)
            if (inside or each is not owner) and (member := self._member(each, name)):
                return member.type
        unit = owner.unit
        for statement in unit.imports:
            if statement.names and statement.names[0][0] == name:
                return self._qualified(f"{statement.module}.{name}")
        if found := unit.classes.get(name) or self.sources.find(unit.package, name):
            return found.type
        for module in [*(each.module for each in unit.imports if each.wildcard), "java.lang"]:
            candidate = self._qualified(f"{module}.{name}")
            declared = self.declared(candidate)
            if candidate.qualified in jdk.KNOWN or (declared and "public" in declared.modifiers):
                return candidate
            if declared and declared.unit.package == unit.package:
                return candidate
        return None

    def _unseen(self, name: str, owner: Class, inside: bool) -> Type:
        around = [each for each in owner.outwards() if inside or each is not owner]
        unseen = [above for each in around for above, source in self._above(each) if source is None]
        if name in _MAP_MEMBERS and any(above.name.endswith(("Map", "Hashtable")) for above in unseen):
            return named(_MAP_MEMBERS[name])
        on_demand = any(each.wildcard for each in owner.unit.imports)
        if any(not (on_demand and above.package.startswith("java.")) for above in unseen):
            return Type("doubtful", name, owner.type.qualified)
        return Type("on demand", name, owner.type.qualified) if on_demand else Type("class", name, owner.unit.package)

    def _qualified(self, name: str) -> Type:
        guess = named(name)
        top, *rest = guess.name.split(".")
        return self._member_path(Type("class", top, guess.package), rest)

    def _member_path(self, type: Type, names: list[str]) -> Type:
        for name in names:
            member = self._member(owner, name) if (owner := self.declared(type)) else None
            type = member.type if member else type._replace(name=f"{type.name}.{name}")
        return type

    def _member(self, owner: Class, name: str) -> Class | None:
        inherited = (source.nested.get(name) for _, source in self._above(owner) if source)
        return owner.nested.get(name) or next(
            (one for one in inherited if one and "private" not in one.modifiers), None
        )

    def _above(self, owner: Class) -> Iterator[tuple[Type, Class | None]]:
        """Like `ancestry`, but it looks up no type argument, and so can serve a look-up."""
        classes = [owner]
        for each in classes:
            for above in self.supertypes(each):
                source = self.declared(above)
                yield above, source
                if source and source not in classes:
                    classes.append(source)
