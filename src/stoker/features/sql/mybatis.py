"""A statement of a MyBatis mapper as SQL, with its placeholders left in."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from stoker.base.errors import BadRequest, NotFound
from stoker.databases.guard import LONGEST_SQL
from stoker.prompts.errors import suggest

_DEEPEST = 20
_TRIMS = {"where": {"prefix": "WHERE", "prefixOverrides": "AND |OR "}, "set": {"prefix": "SET", "suffixOverrides": ","}}


def mapper_statement(xml: str, name: str | None, path: str) -> str:
    """Its fullest form: every `<if>` holds, each `<choose>` takes its first branch, and a `<foreach>` has one item."""
    try:
        mapper = ElementTree.fromstring(re.sub(r"^\s*<\?xml[^>]*>", "", xml))
    except ElementTree.ParseError as error:
        raise BadRequest(f"{path} is not valid XML: {error}. Correct it.") from None
    statements = {one.get("id", ""): one for one in mapper if one.tag in ("select", "update", "delete", "insert")}
    if name not in statements and (name or len(statements) != 1):
        raise NotFound(f"Name a statement of {path}, as FILE::ID. {suggest(name or '', statements)}")
    fragments = {one.get("id", ""): one for one in mapper.iter("sql")}

    def expanded(element: Element, depth: int = 0) -> str:
        if depth > _DEEPEST:
            raise BadRequest(f"The statement in {path} includes itself, or is nested too deeply. Correct it.")
        if element.tag == "include":
            wanted = element.get("refid", "").removeprefix(f"{mapper.get('namespace')}.")
            if (fragment := fragments.get(wanted)) is None:  # another mapper's may have the same id as one here
                raise NotFound(f'{path} has no <sql id="{element.get("refid")}">. Paste the statement\'s SQL instead.')
            text = expanded(fragment, depth + 1)
            for setting in element.iter("property"):
                text = text.replace(f"${{{setting.get('name')}}}", setting.get("value", ""))
            return text
        text = element.text or ""
        for child in element[:1] if element.tag == "choose" else element:
            text += (
                f" {expanded(child, depth + 1)} {child.tail or ''}"
                if child.tag not in ("bind", "selectKey")
                else child.tail or ""
            )
            if len(text) > LONGEST_SQL:
                raise BadRequest(f"The statement in {path} is over {LONGEST_SQL:,} characters. Give a part of it.")
        return _wrapped(text, _TRIMS.get(element.tag, element.attrib))

    lines = expanded(statements[name or next(iter(statements))]).split("\n")
    return "\n".join(line.strip() for line in lines if line.strip())


def _wrapped(text: str, rules: dict[str, str]) -> str:
    text = text.strip()
    for rule, pattern in (("prefixOverrides", r"(?i)^{}"), ("suffixOverrides", r"(?i){}$")):
        for word in filter(None, map(str.strip, rules.get(rule, "").split("|"))):
            text = re.sub(pattern.format(rf"\b{word}\b" if word.isalpha() else re.escape(word)), "", text).strip()
    text += "\n" * ("--" in text.rpartition("\n")[2])  # or the comment would swallow what follows
    words = (rules.get("prefix"), rules.get("open"), text, rules.get("close"), rules.get("suffix"))
    return " ".join(filter(None, words)) if text else ""
