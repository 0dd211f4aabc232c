import itertools

import pytest

from kit.model_server import Gate
from kit.project import typed

# A function of each language, with `{}` for its body's one line, the indentation of that line, and its terminator.
BODIES = {
    "a.py": ("def run(x):\n    {}\n", "    ", ""),
    "A.java": ("class A {{\n    void run(int x) {{\n        {}\n    }}\n}}\n", "        ", ";"),
    "A.cs": ("class A {{\n    void Run(int x) {{\n        {}\n    }}\n}}\n", "        ", ";"),
    "a.js": ("function run(x) {{\n  {}\n}}\n", "  ", ";"),
    "a.ts": ("function run(x: number) {{\n  {}\n}}\n", "  ", ";"),
    "a.tsx": ("function Run(x: number) {{\n  {}\n}}\n", "  ", ";"),
    "a.vue": ("<script setup>\nfunction run(x) {{\n  {}\n}}\n</script>\n", "  ", ""),
    "a.go": ("package a\n\nfunc run(x int) {{\n\t{}\n}}\n", "\t", ""),
    "a.c": ("void run(int x) {{\n    {}\n}}\n", "    ", ";"),
    "a.cpp": ("void run(int x) {{\n    {}\n}}\n", "    ", ";"),
    "a.rs": ("fn run(x: i32) {{\n    {}\n}}\n", "    ", ";"),
}
LINES = [
    ("log(‸", ["x)<|file_", "sep|>junk"], "log(x)"),
    ("note(‸", ["x<|cursor|>)"], "note(x)"),
    ("print(‸", ["print(x)"], "print(x)"),
    ("foo(‸)", ["a)"], "foo(a)"),
    ("bar(‸)", ["b(c)"], "bar(b(c))"),
    ("foo(bar(‸))", ["a), b)"], "foo(bar(a), b)"),
    ('foo("‸")', ['a")'], 'foo("a")'),
    ('foo("中😀", ‸)', ["x)"], 'foo("中😀", x)'),
    ("foo(‸, last)", ["first, last)"], "foo(first, last)"),
    ("total = comp‸", ["compute(x)"], "total = compute(x)"),
    ("foo(‸", ["ab, " * 30], "foo(ab,"),
]


@pytest.mark.parametrize("path", BODIES)
def test_a_suggestion_fits_its_line_and_its_block(path, accepted):
    body, margin, end = BODIES[path]
    for line, said, expected in LINES:
        assert accepted(path, body.format(line), *said) == body.format(expected), line

    block = f"\n{margin}".join(f"step{number}(x){end}" for number in range(4))
    beyond = body.format(block).partition(block)[2] + "\nanother(thing)\n"
    assert accepted(path, body.format("‸"), block[:9], block[9:], beyond) == body.format(block)
    assert accepted(path, body.format("‸"), block, mode="line") == body.format(f"step0(x){end}")
    assert accepted(path, body.format("mis‸"), block) == body.format(f"misstep0(x){end}")


@pytest.mark.parametrize("path", BODIES)
def test_line_ends_change_the_suggestion_and_not_the_prompt(path, engine, model):
    body, margin, end = BODIES[path]
    results = []
    for newline in ("\n", "\r\n"):
        model.says(f"one(){end}\n{margin}two(){end}")
        request = typed(path, body.format("‸").replace("\n", newline))
        results.append(engine("CODE:COMPLETE", {"dryRun": True}, **request)["prompt"])
        assert engine("CODE:COMPLETE", **request)["text"] == f"one(){end}{newline}{margin}two(){end}"
    assert results[0] == results[1]


def test_the_cursor_marker_goes_and_what_follows_it_stays(accepted):
    assert accepted("a.js", "if (ok) ‸\n", "{\n  <|cursor|>go();\n}") == "if (ok) {\n  go();\n}\n"


def test_indentation_follows_the_file(accepted):
    tabs = "func a() {\n\tb()\n\tif ok {‸\n}\n"
    assert accepted("a.go", tabs, "\n        c()\n    }") == "func a() {\n\tb()\n\tif ok {\n\t\tc()\n\t}\n}\n"
    spaces = "def a():\n    b()\n    if ok:‸\n"
    assert accepted("a.py", spaces, "\n\t\tc()") == "def a():\n    b()\n    if ok:\n        c()\n"


def test_the_stream_is_closed_where_the_block_ends(engine, model):
    model.says("one()\n    two()\n", "def other():\n", Gate())
    result = engine("CODE:COMPLETE", **typed("a.py", "def run():\n    ‸\n"))
    assert (result["text"], result["reason"]) == ("one()\n    two()", "Cut where the block ended.")
    assert model.requests[0].hung_up.wait(30)


@pytest.mark.parametrize(
    ("said", "reason"),
    [
        ("  \n", "The model suggested nothing."),
        ("prepare(order)", "The model only repeated the line above."),
        ("return order", "Nothing new: the file goes on."),
    ],
)
def test_an_empty_result_says_why(said, reason, engine, model):
    model.says(said)
    result = engine("CODE:COMPLETE", **typed("a.py", "def run(order):\n    prepare(order)\n    ‸\n    return order\n"))
    assert (result["text"], result["reason"], result["suggestionId"]) == ("", reason, None)


def test_a_language_can_be_switched_off(connect, model):
    client = connect(STOKER_COMPLETION_DISABLED_LANGUAGES="markdown,py")
    for path in ("a.py", "notes.md"):
        assert "switched off" in client.call("CODE:COMPLETE", **typed(path, "x = ‸"))["reason"]
    assert not model.requests


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("```python\ncompute(x)\n```", "compute(x)"),
        ("Here you go:\n```python\ndef run(x):\n    total = compute(x)\n```\nEnjoy!", "compute(x)"),
        ("<think>hm</think>compute(x)", "compute(x)"),
        ("I am sorry, but I need more context to help.", ""),
    ],
)
def test_a_chat_model_gives_only_the_new_code(said, expected, connect, model):
    model.says(said)
    result = connect().call("CODE:COMPLETE", **typed("a.py", "def run(x):\n    total = ‸\n    return total\n"))
    assert result["text"] == expected
    prompt = model.requests[0].prompt
    assert prompt.index("return total") < prompt.index("total = ")


@pytest.fixture
def uncached(accepted):
    """Each request has another budget, so that no earlier suggestion for the same text serves it."""
    budgets = itertools.count(5000)
    return lambda *arguments: accepted(*arguments, maxChars=next(budgets))


TRY = "class A {\n  void f() {\n    try {\n      run();\n      ‸\n    }\n  }\n}\n"
CATCH = "} catch (IOException e) {\n      log(e);\n      stop();"


def test_a_reply_that_closes_its_block_and_opens_the_next_is_whole(uncached):
    empty_if = "function f() {\n  if (a) {\n    ‸\n  }\n}\n"
    allman = "class A\n{\n  void F()\n  {\n    try\n    {\n      ‸\n    }\n  }\n}\n"
    for path, text, kept, beyond in [
        ("A.java", TRY, CATCH, ""),
        ("A.java", TRY, CATCH + "\n    } finally {\n      close();", "\n    }\n    next();\n  }\n"),
        ("A.java", TRY.replace("‸\n    }", "‸\n    } finally {\n    }"), CATCH, "\n    } finally {\n"),
        ("a.js", empty_if, "one();\n  } else if (b) {\n    if (c) {\n      two();\n    }", "\n  }\n}\n"),
        ("a.js", empty_if.replace("‸\n  }", "‸\n  } else {\n  }"), "one();", "\n  } else if (b) {\n    two();\n"),
        ("a.js", "go().then(() => {\n  one();\n  ‸\n});\n", "}).catch((e) => {\n  log(e);", "\n});\n"),
        ("a.go", "func f() {\n\tif a {\n\t\tb()\n\t\t‸\n\t}\n}\n", "} else if e := c(); e {\n\t\td()", "\n\t}\n"),
        ("A.cs", allman, "Run();\n    }\n    catch (Exception e)\n    {\n      Log(e);", "\n    }\n    Next();\n"),
        ("a.py", "def f():\n    try:\n        ‸\n", "run()\n    except OSError:\n        log()", "\n    more()\n"),
        ("a.c", "void f() {\n  ‸\n}\n", "one();", "\n}\n\nvoid g() {\n  two();\n"),
    ]:
        assert uncached(path, text, *kept, *beyond) == text.replace("‸", kept)


def test_a_python_clause_goes_on_a_line_of_its_own(uncached):
    after = uncached("a.py", "def f():\n    if a:\n        b()\n        ‸\n", "else:\n        c()\n    d()\n")
    assert after == "def f():\n    if a:\n        b()\n        \n    else:\n        c()\n"


def test_a_chat_models_clause_is_indented_from_the_block(connect, model):
    model.says("```java\n} catch (IOException e) {\n  log(e);\n  stop();\n}\n```")
    assert connect().call("CODE:COMPLETE", **typed("A.java", TRY))["text"] == CATCH


def test_closers_in_literals_are_neither_cut_nor_doubled(uncached):
    for path, line, said, expected in [
        ("a.js", "/‸/.test(s)", r"a\)", r"/a\)/.test(s)"),
        ("a.js", "/‸/.test(s)", r"a\)/", r"/a\)/.test(s)"),
        ("a.js", "/‸/.test(s)", "[)]+", "/[)]+/.test(s)"),
        ("a.js", "s.match(/(‸)/)", r"a\)", r"s.match(/(a\))/)"),
        ("a.js", "s = `${total(‸)}`", "a)}`", "s = `${total(a)}`"),
        ("a.js", "s = `${total(‸)}`", "f(a)", "s = `${total(f(a))}`"),
        ("a.py", 'f"{total(‸)}"', 'a)}"', 'f"{total(a)}"'),
        ("a.py", 'print(f"{total(‸)}")', 'a)} items")', 'print(f"{total(a)} items")'),
        ("a.py", 'if f"{total(‸)}"', 'a)}"', 'if f"{total(a)}"'),
        ("a.py", "x = 1  # (see ‸)", "above)", "x = 1  # (see above)"),
        ("A.java", 'log("‸", x);', "done :) now", 'log("done :) now", x);'),
        ("A.java", 'log("‸")', r"say \"a\"", r'log("say \"a\"")'),
        ("A.java", r'log("\"", "‸")', 'b")', r'log("\"", "b")'),
        ("A.java", 'log("f(‸)");', "g(x)", 'log("f(g(x))");'),
        ("A.cs", 'Log($"{Total(‸)}");', 'a)}");', 'Log($"{Total(a)}");'),
        ("a.go", "f(`‸`, x)", "a]b", "f(`a]b`, x)"),
        ("a.c", "f('‸', x);", ")", "f(')', x);"),
        ("a.c", "f(‸, x);", "a) + 1", "f(a, x);"),
    ]:
        body = BODIES[path][0]
        assert uncached(path, body.format(line), said) == body.format(expected)


@pytest.mark.parametrize("path", BODIES)
def test_a_blank_line_gets_the_indentation_of_its_block_once(path, uncached):
    body, margin, end = BODIES[path]
    body = body.replace(margin + "{}", f"{{}}\n{margin}last(){end}")
    cases = [(margin, " "), (margin, "  "), (margin, "\t"), (margin, margin * 2), ("", " "), ("", margin)]
    for typed_margin, own in cases:
        after = uncached(path, body.format(typed_margin + "‸"), f"{own}step(){end}")
        assert after == body.format(f"{margin}step(){end}")


def test_the_lines_of_a_reply_keep_their_places_in_the_block(uncached):
    for text, said, expected in [
        ("def f():\n    if a:\n    ‸\n", "    b()", "def f():\n    if a:\n        b()\n"),
        ("def f():\n    if a:\n        b()\n    ‸\n", " c()", "def f():\n    if a:\n        b()\n    c()\n"),
        ("def f():\n    ‸\n", " if a:\n        b()", "def f():\n    if a:\n        b()\n"),
        ("def f():\n    ‸\n", "        a()\n        b()", "def f():\n    a()\n    b()\n"),
        ("def f():\n  ‸\n", " a()", "def f():\n  a()\n"),
        ("import a\n‸\n", " import b", "import a\nimport b\n"),
    ]:
        assert uncached("a.py", text, said) == expected
    switch = "func f() {\n\tswitch a {\n\t‸\n\t}\n}\n"
    assert uncached("a.go", switch, "\tcase 1:\n\t\tb()") == switch.replace("‸", "case 1:\n\t\tb()")
    assert uncached("A.java", "/**\n‸\n */\n", " * Why.") == "/**\n * Why.\n */\n"


def test_an_overflow_in_completion_leaves_the_window_of_chat(connect, model):
    client = connect(STOKER_FIM_FORMAT="qwen")

    def budgets():
        chat = client.call("TALK:ASK", {"inputText": "Why?", "dryRun": True})
        return chat["budget"], client.call("CODE:COMPLETE", {"dryRun": True}, **typed("a.py", "y = ‸"))["budget"]

    chat, completion = budgets()
    model.refuses(400, {"message": "This model's maximum context length is 4096 tokens. (5000 in the messages)"})
    model.says("1")
    assert client.call("CODE:COMPLETE", **typed("a.py", "x = ‸"))["text"] == "1"
    assert budgets()[0] == chat
    assert budgets()[1] < completion
