"""One small function in each language."""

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
