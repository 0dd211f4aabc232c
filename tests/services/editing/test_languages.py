import re
import textwrap

import pytest

# A file with `@@` for one function, that function, and the language's doc comment.
FILES = {
    "a.py": (
        "class A:\n@@\n\n    def other(self):\n        return 0\n",
        "    def run(self, x):\n        return x + 1",
        None,
    ),
    "A.java": (
        "class A {\n@@\n\n    int other() { return 0; }\n}\n",
        "    int run(int x) {\n        return x + 1;\n    }",
        "/** Adds. */",
    ),
    "A.cs": (
        "class A {\n@@\n}\n",
        "    int Run(int x) {\n        return x + 1;\n    }",
        "/// <summary>Adds.</summary>",
    ),
    "a.js": ("const y = 0;\n@@\n", "function run(x) {\n  return x + 1;\n}", "/** Adds. */"),
    "a.ts": ("class A {\n@@\n}\n", "  run(x: number) {\n    return x + 1;\n  }", "/** Adds. */"),
    "a.tsx": ("@@\n", "export function Run(x: number) {\n  return <b>{x + 1}</b>;\n}", "/** Adds. */"),
    "a.vue": (
        "<template><p/></template>\n<script setup>\n@@\n</script>\n",
        "function run(x) {\n  return x + 1\n}",
        "/** Adds. */",
    ),
    "a.go": ("package a\n\n@@\n", "func run(x int) int {\n\treturn x + 1\n}", "// run adds."),
    "a.c": ("#include <stdio.h>\n@@\n", "int run(int x) {\n    return x + 1;\n}", "/** Adds. */"),
    "a.cpp": ("class A {\n@@\n};\n", "    int run(int x) {\n        return x + 1;\n    }", "/** Adds. */"),
    "a.rs": ("impl A {\n@@\n}\n", "    fn run(x: i32) -> i32 {\n        x + 1\n    }", "/// Adds."),
}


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
