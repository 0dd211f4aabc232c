"""What the generic containers of standard libraries hand back, going by their members' names."""

import re

from stoker.code.resolution.expressions import INDEX
from stoker.code.resolution.type_refs import TUPLE
from stoker.code.resolution.types import Type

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


def container_member(container: Type, name: str) -> Type | None:
    if not container.arguments:
        return None
    name, first, second = name.lower(), container.arguments[0].known, container.arguments[:2][-1].known
    if name in _GIVES_THE_SECOND:
        return second.as_guess() if second and len(container.arguments) > 1 else None
    if container.name.lower() in (TUPLE, "tuple") and second not in (None, first):
        return None  # it depends on the index
    if name == INDEX or name in _GIVES_AN_ELEMENT:
        element = second if _HAS_KEYS.search(container.name) and "first" not in name else first
        return element and element.as_guess()
    if name == "values":
        return Type("values", arguments=container.arguments[:2][-1:])
    return container if name in _GIVES_THE_SAME else None
