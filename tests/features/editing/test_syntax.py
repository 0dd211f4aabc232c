import sys
from pathlib import Path

import pytest

from kit.outside import program, unavailable

MACRO = "int f(void) {\n    return va_arg(list, struct item *) != 0 ? PICK(int, <) : 0;\n}"


@pytest.mark.parametrize(
    ("path", "before", "code"),
    [
        ("a.tsx", "let a = 1", "let a = <p>R&D, a & b</p>"),
        ("a.jsx", "let a = 1", "let a = <p>a & b</p>"),
        ("a.ts", "interface A {}", "interface A<out T, in U> {}\nexport type * from './b'"),
        ("A.java", "class A {}", "class A { int f() { return switch (s) { case Shape.Circle(var r) -> 1; }; } }"),
        ("tsconfig.json", "{}", '{\n  // Why\n  "include": ["src/**/*"], /* and */\n}'),
        ("own.json", "{} // Why", '{"a": 1} // Why'),
    ],
)
def test_valid_code_that_the_grammar_does_not_know_passes_with_no_compiler(editor, project, env, path, before, code):
    env["PATH"] = ""
    project.write(f"//- {path}\n‸{before}‸\n")
    assert editor.offer(code, category="edit")["warnings"] == []


@pytest.mark.parametrize(
    ("compiler", "path", "valid", "broken"),
    [
        ("javac", "A.java", "class B { void f(String @No ... x) { Missing m; } }", "class B { int x = ; }"),
        ("node", "a.js", "export { a as 'b c' } from 'a' with { type: 'json' }", "let a = ;"),
        ("gofmt", "a.go", "package a; var a = new(1 + 2)", "package a; var a = ;"),
    ],
)
def test_the_compiler_settles_a_doubt(editor, project, compiler, path, valid, broken):
    program(compiler)
    project.write(f"//- {path}\n‸{'package a' if compiler == 'gofmt' else 'class B {}'}‸\n")
    assert editor.offer(valid, category="edit")["warnings"] == []
    assert "(line 1)" in editor.refusal(f"```\n{broken}\n```", category="edit")


def test_a_newer_python_settles_a_doubt(editor, project):
    if sys.version_info < (3, 12) and not list(Path.home().glob(".pyenv/versions/3.1[2-9]*")):
        unavailable("Python 3.12 is not installed")
    project.write("//- .python-version\n3.12\n//- a.py\ndef f(x):\n    return‸ x\n")
    assert editor.apply("def f[T](x: T):\n    return f'{x['a']}'").startswith("def f[T]")
    assert "syntax error" in editor.refusal("```\ndef f[T](x: T):\n    return g(a=1, x)\n```")


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ("//- a.c\nint f(void) {‸ return 0; }\n", MACRO),
        ("//- a.c\nint f(void) {‸ return = 0; }\n", "int f(void) { return 1 +; }"),
        ("//- pom.xml\n<release>99</release>\n//- A.java\n‸class A {}‸\n", "class A { int x = future y; }"),
        ("//- .python-version\n3.99\n//- a.py\n‸x = 1‸\n", "x = future y"),
        ("//- own.json\n‸{}‸\n", "{} // Why"),
    ],
)
def test_a_doubt_goes_to_the_model_and_then_to_the_user(editor, project, model, files, code):
    project.write(files)
    offer = editor.ask(f"```\n{code}\n```", "It is valid.", category="edit")
    assert "syntax error" in model.requests[1].body["messages"][-1]["content"]
    assert "may be broken" in offer["doubt"]
    assert offer["doubt"] in offer["warnings"]
    editor.accept(offer)
    assert editor.file.read_text() == code + "\n"


def test_a_sound_second_try_replaces_a_doubted_one(editor, project):
    project.write("//- a.c\nint f(void) {‸ return 0; }\n")
    offer = editor.ask("```\nint f(void) { return 1 +; }\n```", "```\nint f(void) { return 1; }\n```")
    assert (offer["newText"], offer["doubt"]) == ("int f(void) { return 1; }", "")


def test_no_code_of_the_project_or_the_model_is_run(editor, project, env, tmp_path):
    node, ran = Path(program("node")), tmp_path / "ran"
    writes = f"require('fs').writeFileSync('{ran}', '')"
    project.save("bin/node", f"#!/bin/sh\n: > {ran}\n").chmod(0o755)
    env["PATH"] = f"{project.root / 'bin'}:{node.parent}"
    env["NODE_OPTIONS"] = f"--require {project.save('hook.js', writes)}"
    project.write("//- a.js\n‸let a‸\n")
    code = f"import fs from 'fs'\nfs.writeFileSync('{ran}', '')\nexport * from 'fs' with {{}}"
    assert editor.offer(code, category="edit")["warnings"] == []
    assert not ran.exists()


def test_yes_does_not_accept_a_doubt(project, model, stoker):
    file = project.save("a.c", "int f(void) { return 0; }\n")
    model.otherwise = "```\nint f(void) { return 1 +; }\n```"
    for form in ([], ["--json"]):
        ran = stoker("edit", "a.c", "Fix it", "--category", "edit", "--yes", *form)
        assert (ran.status, "may be broken" in ran.err, file.read_text()) == (1, True, "int f(void) { return 0; }\n")


def test_a_doubted_edit_survives_a_change_elsewhere(editor, project):
    project.write("//- a.c\nint f(void) {‸ return 0; }\n\n\nint a;\n")
    offer = editor.ask(f"```\n{MACRO}\n```", "It is valid.")
    editor.file.write_text(editor.file.read_text() + "int b;\n")
    editor.accept(offer)
    assert editor.file.read_text() == f"{MACRO}\n\n\nint a;\nint b;\n"
