from collections.abc import Sequence

from stoker.code import LANGUAGES, Binding
from stoker.code.declarations import Declaration
from stoker.code.resolution import scope
from stoker.code.semantics import semantics_of
from stoker.code.types.catalogue import Catalogue

OF_EVERY_OBJECT = {name for language in LANGUAGES for name in semantics_of(language).universal_members}


class Scope(scope.Scope):
    """Use `Resolver.scope_at`."""

    def __init__(
        self, catalogue: Catalogue, path: str, around: Declaration | None, bindings: Sequence[Binding]
    ) -> None:
        super().__init__(catalogue.resolver, path, around, bindings)
        self.evaluate = self.type_of
