from stoker.code.declarations import Declaration
from stoker.code.resolution.resolver import Resolver
from stoker.code.resolution.types import Meaning


class Catalogue:
    """Use `Resolver`."""

    def __init__(self, resolver: Resolver) -> None:
        self.resolver, self.members, self.supertypes = resolver, resolver.members, resolver.supertypes

    def find(self, name: str, path: str, around: Declaration | None) -> Meaning | None:
        return self.resolver.look_up(path, name, around)
