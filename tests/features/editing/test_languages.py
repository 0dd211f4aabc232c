import re
import textwrap

import pytest

from kit.languages import FILES


@pytest.mark.parametrize("path", FILES)
def test_editing_documenting_and_the_guards(path, editor, project):
    frame, function, doc = FILES[path]
    margin, mark = function[: len(function) - len(function.lstrip())], "#" if doc is None else "//"
    changed = function.replace("+ 1", "+ 2")

    def reset():
        project.write(f"//- {path}\n" + frame.replace("@@", function.replace("x + 1", "x‸ + 1")))

    reset()
    assert "syntax error" in editor.refusal(f"```\n{function.replace('+ 1', '+ (')}\n```")
    assert "changes the code" in editor.refusal(f"```\n{margin}{mark} Adds.\n{changed}\n```", category="doc")
    assert editor.apply(textwrap.dedent(changed)) == frame.replace("@@", changed)

    reset()
    assert editor.apply(frame.replace("@@", changed)) == frame.replace("@@", changed), "the whole file came back"

    documented = f"{margin}{doc}\n{function}" if doc else function.replace(":\n", ':\n        """Adds."""\n')
    for reply in (documented, doc or '"""Adds."""'):
        reset()
        assert editor.apply(reply, command="CODE:COMMENT") == frame.replace("@@", documented)

    reset()
    inner = re.search(r"\n(\s*)", function)[1]
    commented = function.replace("\n", f"\n{inner}{mark} 加一\n", 1)
    assert editor.apply(commented, command="CODE:INLINE_COMMENT") == frame.replace("@@", commented)
