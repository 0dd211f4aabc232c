"""What can be said of drafted tests without running them."""

import re

from stoker.code.literals import blank_literals
from stoker.code.nodes import text
from stoker.features.tests.ecosystems.ecosystem import Ecosystem
from stoker.features.tests.suite import Item, every

_CONSTANT = r"""(?:[Tt]rue|[Ff]alse|null|nil|None|\d+|["'\s,=!]|t,)"""
_CANNOT_FAIL = re.compile(
    rf"(?m)\b(?:\w*[Aa]ssert[\w.]*|EXPECT_\w+|ASSERT_\w+|expect)\s*\({_CONSTANT}+\)|\bassert {_CONSTANT}+;?$"
)


def worthless(ecosystem: Ecosystem, draft: str, existing: str) -> dict[str, str]:
    """The tests that prove nothing, each with the reason."""
    items = ecosystem.read(draft)

    def code_of(item: Item) -> str:
        return _CANNOT_FAIL.sub("", blank_literals(item.text, ecosystem.language))

    def asserts(item: Item) -> bool:
        code = code_of(item).replace(item.name, "", 1) if item.kind == "test" else code_of(item)
        if re.search(r"(?i)\b(fail|fatal)\W+(todo|unfinished|not (yet )?implemented)", item.text):
            return False
        return bool(re.search(ecosystem.assertion, code))

    def calls_in(item: Item) -> set[str]:
        return set(re.findall(r"(\w+)\(", code_of(item)))

    def is_switched_off(item: Item) -> bool:
        own = item.text.removesuffix(text(item.body))
        return bool(re.search(ecosystem.switched_off, blank_literals(own, ecosystem.language)))

    shared = [item for code in (existing, *ecosystem.rivals()) for item in ecosystem.read(code)]
    helpers = list(every([*items, *shared], "helper"))
    checking = {helper.identifier for helper in helpers if asserts(helper)}
    calls = [(helper.identifier, calls_in(helper)) for helper in helpers]
    while more := {name for name, called in calls if called & checking} - checking:
        checking |= more
    groups_off = list(filter(is_switched_off, every(items, "group")))
    reasons = {}
    for test in every(items, "test"):
        if is_switched_off(test) or test in every(groups_off, "test"):
            reasons[test.name] = "it is switched off, or switches others off"
        elif not (asserts(test) or checking & calls_in(test)):
            reasons[test.name] = "it asserts nothing"
    return reasons
