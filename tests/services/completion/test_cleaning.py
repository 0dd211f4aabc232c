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
