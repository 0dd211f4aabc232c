"""What can be said of drafted tests without running them."""

import re

from stoker.context.completion.slot import blank_literals
from stoker.prompts.markdown import blocks
from stoker.services.editing.checks import Version, check_syntax
from stoker.services.prompting import Refused
from stoker.services.testgen.ecosystems.ecosystem import Ecosystem
from stoker.services.testgen.suite import Item, every

_CONSTANT = r"""(?:[Tt]rue|[Ff]alse|null|nil|None|\d+|["'\s,=!]|t,)"""
_CANNOT_FAIL = re.compile(
    rf"(?m)\b(?:\w*[Aa]ssert[\w.]*|EXPECT_\w+|ASSERT_\w+|expect)\s*\({_CONSTANT}+\)|\bassert {_CONSTANT}+;?$"
)
_SWITCHED_OFF = re.compile(
    r"@(Disabled|Ignore)\b|\bSkip\s*=|\[Ignore\b|\.(skip|Skip(Now|f)?|todo|xfail|only)\b|GTEST_SKIP|enabled\s*=\s*false"
)


def code_in(reply: str, ecosystem: Ecosystem) -> str:
    """The one fenced block that holds tests, if it parses."""
    fenced = [block for block in blocks(reply.replace("\r\n", "\n")) if block.is_code and not block.missing]
    codes = ["\n".join(block.text.split("\n")[1:-1]) + "\n" for block in fenced]
    if not codes:
        raise Refused("it has no fenced code block")
    code = max(codes, key=lambda one: (len(list(every(ecosystem.read(one), "test"))), len(one)))
    empty = Version.of(ecosystem.path, "", ecosystem.language)
    check_syntax(empty, empty.changed_to(code))
    if not any(every(ecosystem.read(code), "test")):
        raise Refused(f"it has no test that {ecosystem.framework} would find")
    return code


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

    helpers = every([*items, *ecosystem.read(existing)], "helper")
    checking = {helper.name.partition("/")[0].partition("(")[0] for helper in helpers if asserts(helper)}
    reasons = {}
    for test in every(items, "test"):
        if _SWITCHED_OFF.search(code_of(test)):
            reasons[test.name] = "it is switched off, or switches others off"
        elif not (asserts(test) or checking.intersection(re.findall(r"(\w+)\(", code_of(test)))):
            reasons[test.name] = "it asserts nothing"
    return reasons
