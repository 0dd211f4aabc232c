"""Setting comments and strings apart in code that may not parse."""

import re

from stoker.code.language import Language


def blank_literals(code: str, language: Language | None) -> str:
    """With comments as spaces and strings as quotes, at the same length."""

    def blank(found: re.Match[str]) -> str:
        is_comment = language and found[0].startswith((language.line_comment, "/*"))
        return re.sub(r"[^\n]", " " if is_comment else '"', found[0])

    return re.sub(language.literals, blank, code) if language else code
