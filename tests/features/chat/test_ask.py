import pytest

ORDER = """
    //- src/order.py
    class Order:
        def total(self):
            return sum(self.prices)
"""


def user_turn(model):
    return model.requests[-1].body["messages"][-1]["content"]


@pytest.mark.parametrize(("name", "question"), [("ask_en", "What does this do?"), ("ask_zh", "total 是做什么的？")])
def test_the_prompt_follows_the_questions_language(stoker, project, model, snapshot, name, question):
    project.write(ORDER)
    model.says("It ", "adds.")
    ran = stoker("ask", question, "src/order.py:2-3")
    assert (ran.status, ran.out, ran.err) == (0, "It adds.\n", "")
    snapshot(name, user_turn(model))


def test_a_dry_run_shows_the_very_messages_and_sends_nothing(stoker, project, model):
    project.write(ORDER)
    preview = stoker("ask", "Why?", "src/order.py", "--dry-run", "--json").json
    assert model.requests == []
    stoker("ask", "Why?", "src/order.py")
    assert preview["messages"] == model.requests[0].body["messages"]
    assert "src/order.py" in [part["name"] for part in preview["parts"]]


def test_paths_start_in_the_callers_folder_and_piped_input_counts(stoker, project, model):
    project.write(ORDER).save(".git/HEAD", "")
    stoker("ask", "Why?", "order.py:3", stdin="错误：空指针异常".encode("gbk"), folder=project.root / "src")
    assert "src/order.py:3-3\n```python\n        return sum(self.prices)\n```" in user_turn(model)
    assert "错误：空指针异常" in user_turn(model)


def test_the_editors_text_wins_over_the_disk(connect, project, model):
    project.write(ORDER)
    rpc = connect()

    def sent(**fields):
        rpc.call("TALK:ASK", {"inputText": "Why?"}, path="src/order.py", **fields)
        return user_turn(model)

    rpc.call("ACTION:OPEN_DOCUMENT", path="src/order.py", content="opened = 1\r\n")
    assert "```python\nopened = 1\n```" in sent()
    assert "typed = 2" in sent(content="typed = 2")
    rpc.call("ACTION:CLOSE_DOCUMENT", path="src/order.py")
    assert "class Order" in sent()


def test_code_that_looks_like_markup_stays_text(stoker, project, model):
    project.save("a.md", "$[question]$\n```\n$IF:x[\n")
    stoker("ask", "$[code]$", "a.md")
    assert user_turn(model).endswith("````md\n$[question]$\n```\n$IF:x[\n````\n\n$[code]$")


def test_a_project_overrides_a_template_and_hears_of_its_mistakes(stoker, project, model, home):
    (home / "templates").mkdir()
    (home / "templates/ask.md").write_text("User's: $[question]$")
    stoker("ask", "Why?")
    assert user_turn(model) == "User's: Why?"
    project.save(".stoker/templates/Ask.MD", "项目：\r\n  $[questoin]$".encode("gbk"))
    assert "Ask.MD, line 2, column 3: there is no variable questoin. Did you mean" in stoker("ask", "Why?").complaint


def test_files_share_the_window_and_what_was_cut_is_said(stoker, project, model):
    model.pages["/v1/models"] = {"data": [{"id": "scripted", "max_model_len": 2048}]}
    project.save("a.py", "".join(f"a{number} = '订单'\n" for number in range(2000)))
    project.save("b.py", "".join(f"b{number} = 0\n" for number in range(2000)))
    project.save("small.py", "kept = True\n")
    preview = stoker("ask", "Why?", "a.py", "b.py:1000:1", "small.py", "--dry-run", "--json").json
    assert 1400 < preview["tokens"] <= preview["budget"] == 1536
    assert all(line in preview["prompt"] for line in ("\na0 = ", "\nb998 = ", "\nb1001 = ", "kept = True"))
    assert "a.py was shortened, b.py:1-2000 was shortened" in preview["notices"][0]


def test_one_file_gives_at_most_100_000_characters(stoker, project, model, env):
    env["STOKER_CONTEXT_WINDOW"] = "1000000"
    project.save("a.py", "x = 12345\n" * 20_000)
    assert "Only a.py:1-10000 is used" in stoker("ask", "Why?", "a.py").err


def test_a_question_too_long_for_the_window_is_refused(connect, model):
    answer = connect(STOKER_CONTEXT_WINDOW="512").attempt("TALK:ASK", {"inputText": "为什么" * 200})
    assert (answer["code"], model.requests) == (413, [])


@pytest.mark.parametrize(
    ("place", "status", "words"),
    [
        ("gone.py", 1, "There is no file gone.py"),
        ("src/order.py:2-4", 1, "Line 4 is past the end of src/order.py. Choose a line from 1 to 3."),
        ("src/order.py:9:1", 1, "Line 9 is past the end"),
        ("src/order.py:3-2", 2, "ends before it starts"),
        ("src/order.py:0", 2, "start at 1"),
        ("logo.png", 1, "logo.png is a binary file"),
        (".env", 1, ".env is ignored by the built-in list of secret files"),
    ],
)
def test_a_bad_place_gets_one_line(stoker, project, model, place, status, words):
    project.write(ORDER).save("logo.png", b"\x89PNG\0\0\0")
    project.save(".env", "KEY=canary")
    ran = stoker("ask", "Why?", place)
    assert words in ran.complaint
    assert (ran.status, ran.out, model.requests) == (status, "", [])
