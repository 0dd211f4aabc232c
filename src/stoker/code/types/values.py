"""What an expression may turn out to be, and what library containers hand back."""

import re
from typing import NamedTuple

from stoker.code.declarations import Declared
from stoker.code.imports.names import Module
from stoker.code.types.expressions import INDEX
from stoker.code.types.written import MAP, TUPLE


class Value(NamedTuple):
    name: str
    declared: Declared | None = None
    """The project's type, namespace or object; None for a library's type or a module."""
    arguments: tuple["Value | None", ...] = ()
    module: Module | None = None
    static: bool = False
    """The type itself rather than an instance."""
    exact: bool = True

    @property
    def is_foreign(self) -> bool:
        return not self.declared and not (self.module and self.module.files)


def doubted(value: Value | None, certain: bool = False) -> Value | None:
    return value if value is None or certain else value._replace(exact=False)


_SAME_THING = frozenset({"Optional", "Annotated", "Final", "ClassVar", "Mapped"})
_NEARLY_THE_SAME = frozenset(
    "unique_ptr shared_ptr Box Rc Arc Readonly Partial Required NonNullable Promise Task ValueTask Awaitable".split()  # noqa: SIM905
)
_GIVES_AN_ELEMENT = frozenset(
    """get getordefault getvalue value first last firstordefault getfirst getlast pop poll peek shift next remove at
    front back top find orelse orelsethrow orelseget unwrap expect setdefault dequeue current""".split()  # noqa: SIM905
)
_GIVES_THE_SECOND = frozenset({"second", "getsecond", "unwrap_err", "expect_err"})
_HAS_KEYS = re.compile(r"(?i)map|dict|record|cache|table|entry|pair")
_GIVES_THE_SAME = frozenset(
    """stream iterator iter filter sorted sort slice copy clone where tolist toarray reverse distinct limit findfirst
    findany begin as_ref""".split()  # noqa: SIM905
)


def unwrapped(value: Value, family: str) -> Value | None:
    """Through what only wraps a type. A smart pointer or a promise has members of its own too, hence the doubt."""
    if not value.is_foreign or not value.arguments:
        return value
    inner = value.arguments[0]
    if family == "python" and value.name in ("type", "Type"):
        return inner and inner._replace(static=True, exact=False)
    if family == "python" and value.name in _SAME_THING:
        return inner
    return doubted(inner) if value.name in _NEARLY_THE_SAME and family != "java" else value


def library_member(container: Value, name: str) -> Value | None:
    """What a member of a library's generic type gives, going by its name."""
    if not container.arguments:
        return None
    first, second = container.arguments[0], container.arguments[:2][-1]
    if name.lower() in _GIVES_THE_SECOND:
        return doubted(second) if len(container.arguments) > 1 else None
    if container.name.lower() in (TUPLE, "tuple") and second not in (None, first):
        return None  # it depends on the index
    if name == INDEX or name.lower() in _GIVES_AN_ELEMENT:
        return doubted(second if _HAS_KEYS.search(container.name) and "first" not in name.lower() else first)
    if name.lower() == "values":
        return Value("values", arguments=(second,))
    return container if name.lower() in _GIVES_THE_SAME else None


def element(container: Value | None, position: int, family: str) -> Value | None:
    """What a loop's variable takes; `position` tells it from the loop's other variables."""
    if container is None or not container.arguments:
        return None
    if family == "go":
        keys = container.arguments[0] if container.name == MAP else None
        return doubted(container.arguments[-1] if position else keys)
    return doubted(container.arguments[0]) if len(container.arguments) == 1 and not position else None
