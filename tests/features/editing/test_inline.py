import pexpect
import pytest

from kit.model_server import PATIENCE
from kit.project import typed
from kit.stoker import PROGRAM

SHOP = """
    //- money.py
    def round_cents(amount: float) -> int: ...
    class Ledger:
        def post(self, cents: int): ...
    //- shop.py
    from money import Ledger

    class Shop:
        @staticmethod
        def total(prices, ledger: Ledger):
            return‸ sum(prices)

        def other(self): ...
"""


def test_the_prompt_has_the_code_its_neighbours_and_the_projects_signatures(editor, project, model, snapshot):
    project.write(SHOP)
    preview = editor.ask(inputText="Use round_cents", dryRun=True)
    assert model.requests == []
    snapshot("edit", preview["prompt"])


def test_a_cursor_widens_to_its_function(editor, project):
    project.write(SHOP)
    found = editor.client.call("INLINECHAT:GET_FUNC_RANGE", **project.cursor)
    assert (found["name"], found["range"]) == ("total", [{"line": 3, "character": 0}, {"line": 5, "character": 26}])


def test_plain_instructions_are_classified_by_rule_and_others_by_the_model(editor, project, model):
    project.write(SHOP)
    plain = {
        "doc": ["Add Javadoc", "document this", "添加文档注释"],
        "lineDoc": ["add comments", "逐行注释"],
        "edit": ["Rename x to y", "改成用流", "add a null check"],
        "generate": ["Write a function that averages", "生成一个测试"],
    }
    for category, instructions in plain.items():
        for instruction in instructions:
            assert editor.ask(command="INLINECHAT:CATEGORY", inputText=instruction)["category"] == category
    assert model.requests == []
    for said, category in (("**lineDoc**", "lineDoc"), ("No idea.", "edit")):
        assert editor.ask(said, command="INLINECHAT:CATEGORY", inputText="remove the comments")["category"] == category


@pytest.mark.parametrize(
    ("before", "code", "after"),
    [
        ("x = f(‸a + b‸, c)\n", "a * b", "x = f(a * b, c)\n"),
        ("x = f(‸a + b‸, c)\n", "x = f(a * b, c)", "x = f(a * b, c)\n"),
        ("def f():\n    a()\n‸    b()\n‸    c()\n", "a()\nb(1)\nc()", "def f():\n    a()\n    b(1)\n    c()\n"),
        (
            "class A:\n    def f(self):‸ ...\n",
            'def f(self):\n    x = """\na\n"""',
            'class A:\n    def f(self):\n        x = """\na\n"""\n',
        ),
        ("class A:\n\tdef f(self):‸ ...\n", "def f(self):\n    pass", "class A:\n\tdef f(self):\n\t\tpass\n"),
    ],
)
def test_the_reply_is_fitted_to_its_place(editor, project, before, code, after):
    project.write(f"//- a.py\n{before}")
    assert editor.apply(code) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("‸", "def g():\n    pass\n"),
        ("x = 1\n‸", "x = 1\ndef g():\n    pass\n"),
        ("class A:\n    x = 1\n‸\n    y = 2\n", "class A:\n    x = 1\n    def g():\n        pass\n    y = 2\n"),
        (
            "class A:\n    def f():\n        a(‸)\n",
            "class A:\n    def f():\n        a()\n\n    def g():\n        pass\n",
        ),
    ],
)
def test_new_code_goes_at_a_blank_line_or_after_the_function(editor, project, before, after):
    project.write(f"//- a.py\n{before}")
    assert editor.apply("def g():\n    pass", inputText="Write g") == after


def test_a_new_doc_comment_replaces_the_old(editor, project):
    project.write("//- A.java\nclass A {\n    /**\n     * Old.\n     */\n    @Test\n    void f() {‸}\n}\n")
    assert (
        editor.apply("/** New. */", command="CODE:COMMENT")
        == "class A {\n    /** New. */\n    @Test\n    void f() {}\n}\n"
    )


def test_a_long_file_is_documented_in_parts_and_one_that_fails_is_named(stoker, project, model, env):
    env["STOKER_MAX_REPLY_TOKENS"] = "40"
    functions = [f"def {name}(value):\n    return value\n" for name in ("one", "two", "six")]
    file = project.save("a.py", "\n\n".join(functions))
    documented = [function.replace(":\n", ':\n    """Doc."""\n') for function in functions]
    for reply in (documented[0], "oops()\n", "oops()\n", documented[2]):
        model.says(f"```\n{reply}```")
    assert "Lines 5-6 are left as they are" in stoker("edit", "a.py", "--doc", "--yes").err
    assert file.read_text() == "\n\n".join([documented[0], functions[1], documented[2]])


def test_split_takes_the_whole_function_and_no_change_offers_nothing(editor, project):
    project.write("//- a.py\ndef f(x):\n‸    a(x)‸\n    b(x)\n")
    assert editor.offer("def f(x):\n    a(x)\n    b(x)", command="CODE:SPLIT")["editId"] is None
    parts = "def f(x):\n    g(x)\n\n\ndef g(x):\n    a(x)\n    b(x)"
    offer = editor.offer(parts, command="CODE:SPLIT")
    assert (offer["newText"], offer["warnings"]) == (parts, [])


def test_an_editors_unsaved_text_is_edited_and_sent_back(editor, model):
    model.says("```\nx = 2\n```")
    fields = typed("new.py", "‸x = 1‸")
    offer = editor.client.call("CODE:OPTIMIZE", **fields)
    assert editor.accept(offer)["code"] == 409
    [edit] = editor.client.call("DIALOG:ACCEPT", {"editId": offer["editId"]}, **fields)["edits"]
    assert (edit["range"], edit["newText"]) == (fields["range"], "x = 2")


def test_in_a_pipe_the_diff_is_printed_and_can_be_accepted_later(stoker, project, model):
    file = project.save("a.py", "x = 1\n")
    model.says("```\nx = 2\n```")
    ran = stoker("edit", "a.py:1", "Make it two")
    assert (ran.out, file.read_text()) == ("--- a/a.py\n+++ b/a.py\n@@ -1,1 +1,1 @@\n-x = 1\n+x = 2\n", "x = 1\n")
    stoker("edit", "--accept", ran.err.split()[-1])
    assert file.read_text() == "x = 2\n"
    assert stoker("edit", "a.py").status == 2


def test_on_a_terminal_an_edit_is_retried_refined_and_accepted(project, model, env):
    file = project.save("a.py", "x = 1\n")
    for number in (2, 3, 4):
        model.says(f"```\nx = {number}\n```")
    command = [*PROGRAM[1:], "edit", "a.py", "Change x"]
    with pexpect.spawn(PROGRAM[0], command, cwd=project.root, env=env, encoding="utf-8", timeout=PATIENCE) as terminal:
        for number, answer in ((2, "r"), (3, "one more"), (4, "y")):
            terminal.expect(f"\x1b\\[32m\\S*\\+x = {number}.*Accept\\?")
            terminal.sendline(answer)
        terminal.expect(pexpect.EOF)
    assert file.read_text() == "x = 4\n"
    retried, refined = (request.body["messages"] for request in model.requests[1:])
    assert (len(retried), "x = 3" in refined[2]["content"], "one more" in refined[3]["content"]) == (2, True, True)


def test_actions_are_commands_in_chat(stoker, project, model):
    project.write(SHOP)
    for reply in ("It sums.", '```\n"""Sums."""\n```', "[]"):
        model.says(reply)
    ran = stoker("chat", stdin=b"/explain @shop.py::Shop.total\n/doc shop.py::total\n/check shop.py\n")
    assert ran.out.startswith("It sums.\n--- a/shop.py")
    assert '+        """Sums."""' in ran.out
    assert "found nothing" in ran.err


@pytest.mark.parametrize(
    ("path", "before", "code", "after"),
    [
        ("A.java", "class A {\n  ‸void f() {}‸\n}\n", "void f() {\n    g();\n  }", "\n  void f() {\n    g();\n  }\n"),
        ("a.py", "if a:\n    ‸b()‸\n", "c()\n    d()", "\n    c()\n    d()\n"),
        ("a.py", "if a:\n    ‸b()‸\n", "if c:\n    d()", "\n    if c:\n        d()\n"),
        ("a.py", "if a:\n    ‸b()‸\n", "def f(\n        c):\n    d()", "c):\n        d()\n"),
        ("a.py", "if a:\n    ‸b()‸\n", 'run(\n"""x\ny""")', '\n    """x\ny""")\n'),
        ("a.c", "void f() {\n\tg‸(1);\n}\n", "void f() {\n\tg(1,\n\t    2);\n}", "\n\tg(1,\n\t    2);\n"),
        ("a.c", "/*\n   a */\nvoid f() {\n\tg‸();\n}\n", "void f() {\n    h();\n}", "\n\th();\n"),
        ("a.c", "int a = ‸1‸;\n", "2;", "int a = 2;\n"),
        ("a.py", "def f():\n    return ‸x‸\n", "returned", "return returned\n"),
        ("a.py", "(‸a‸)\n", "(a + b) * c", "((a + b) * c)\n"),
    ],
)
def test_margins_and_echoes_are_told_apart_from_the_code(editor, project, path, before, code, after):
    project.write(f"//- {path}\n{before}")
    assert after in editor.apply(code)


def test_a_lone_docstring_replaces_no_statement(editor, project):
    project.write("//- a.py\n# Why.\ndef f():\n    a‸()\n    b()\n")
    assert editor.apply('"""Doc."""', command="CODE:COMMENT") == '# Why.\ndef f():\n    """Doc."""\n    a()\n    b()\n'


def test_new_comments_follow_the_files_language_and_a_lost_one_is_named(editor, project, model):
    project.write("""
        //- a.py
        def f():
            # 先算总价
            ‸a()  # 再打折
    """)
    offer = editor.offer('def f():\n    """计算。"""\n    a()  # 再打折', command="CODE:COMMENT", inputText="")
    assert offer["warnings"] == ["It drops or rewords the comment on line 2."]
    assert model.requests[0].prompt.startswith("你负责修改代码")
