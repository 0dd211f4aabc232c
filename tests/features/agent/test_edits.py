import pytest

GO = "package a\n\nfunc f() {\n\tif a {\n\t\tb()\n\t}\n}\n"
GO_AFTER = "package a\n\nfunc f() {\n\tif a {\n\t\tfor {\n\t\t\tc()\n\t\t}\n\t}\n}\n"
JS = "function f() {\n  if (a) {\n    b()\n  }\n}\n"
EDITS = [
    (GO, "    if a {\n        b()\n    }", "    if a {\n        for {\n            c()\n        }\n    }", GO_AFTER),
    (GO, "if a {\n  b()\n}", "if a {\n  for {\n    c()\n  }\n}", GO_AFTER),
    (GO, "if a {\n        b()\n    }", "if a {\n        for {\n            c()\n        }\n    }", GO_AFTER),
    (GO, "b()", "for {\n    c()\n}", GO_AFTER),
    (GO, "b()", "for {\n      c()\n    }", GO_AFTER),
    (GO, "\t\tb()", "    for {\n      c()\n    }", GO_AFTER),
    (GO, "    b()", "    b(`\n      x\n`)", GO.replace("b()", "b(`\n\t\t  x\n`)")),
    ("all: a\n\tcc a\n", "all: a\n    cc a", "all: a\n    cc a\n\nb:\n    cc b", "all: a\n\tcc a\n\nb:\n\tcc b\n"),
    ("all: a\n\tcc a\n", "all: a", "b:\n  cc b\n\nall: a", "b:\n\tcc b\n\nall: a\n\tcc a\n"),
    (
        JS,
        "    if (a) {\n        b()\n    }",
        "    if (a) {\n        do {\n            c()\n        } while (d)\n    }",
        JS.replace("b()", "do {\n      c()\n    } while (d)"),
    ),
    (
        "def f():\n    if a:\n        b()\n",
        "  if a:\n    b()",
        "  if a:\n    while c:\n      d()\ne()",
        "def f():\n    if a:\n        while c:\n            d()\ne()\n",
    ),
    (JS, "    b()\n", "    b(1,\n        2)\n", JS.replace("b()", "b(1,\n        2)")),
]


def test_new_text_takes_the_files_indentation_at_every_level(project, use):
    for number, (before, *_) in enumerate(EDITS):
        project.save(f"{number}.txt", before)
    edits = [
        {"path": f"{number}.txt", "old_text": old, "new_text": new} for number, (_, old, new, _) in enumerate(EDITS)
    ]
    use(*(("Edit", edit) for edit in edits), allow=["Edit"])
    assert [(project.root / edit["path"]).read_text() for edit in edits] == [after for *_, after in EDITS]


QWEN = "<tool_call>\n<function=Write>\n<parameter=path>\na.txt\n</parameter>\n<parameter=content>\n{}\n</parameter>\n"
GLM = "<tool_call>Write<arg_key>path</arg_key><arg_value>a.txt</arg_value><arg_key>content</arg_key><arg_value>{}"
FORMS = [QWEN + "</function>\n</tool_call>", GLM + "</arg_value></tool_call>"]


@pytest.mark.parametrize("form", FORMS, ids=["qwen", "glm"])
def test_an_argument_may_hold_closing_tags(form, project, model, stoker):
    content = "<function>\n<parameter>a</parameter>\n</function>\n</arg_value>\n</tool_call>\nend\n"
    model.says(form.format(content))
    model.says("Done.")
    stoker("agent", "--allow", "Write", "Write it")
    assert (project.root / "a.txt").read_text() == content


@pytest.mark.parametrize(
    "reply",
    [
        FORMS[0].format("For example:\n" + FORMS[0].format("inner") + "\nend"),
        FORMS[0].format("<parameter=a>1</parameter>\n<parameter=b>2</parameter>"),
        QWEN.format("<a><parameter>1</parameter>\n</function>\nand more"),
    ],
)
def test_a_call_whose_end_is_not_clear_is_an_error(reply, project, model, stoker):
    model.says(reply)
    model.says("Done.")
    stoker("agent", "--allow", "Write", "Write it")
    assert "arguments are not" in model.requests[1].body["messages"][-1]["content"]
    assert not list(project.root.iterdir())


def test_a_new_data_file_is_checked(project, use):
    broken = {"a.xml": "<a><b></a>", "a.svg": "<svg>", "a.json": '{"a": 1,}', "a.toml": "a =", "tsconfig.json": "{"}
    sound = {"b.xml": "<a><b/></a>", "b.json": "[1]", "empty.json": "", ".vscode/settings.json": "{} // Why"}
    told = use(
        *(("Write", {"path": path, "content": text}) for path, text in (broken | sound).items()), allow=["Write"]
    )
    assert all("syntax error" in one for one in told[: len(broken)])
    assert [path for path in broken | sound if (project.root / path).exists()] == list(sound)


def test_a_doubt_goes_to_the_model_and_no_rule_covers_it(project, use):
    write = ("Write", {"path": "a.c", "content": "int f(void) { return 1 +; }"})
    first, second = use(write, write, allow=["Write"])
    assert ("syntax error" in first, "own approval" in second, (project.root / "a.c").exists()) == (True, True, False)
