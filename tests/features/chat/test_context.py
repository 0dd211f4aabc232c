import pytest

from kit.git import commit_all, git
from kit.model_server import Gate

SHOP = """
    //- src/shop/Order.java
    package shop;
    import java.math.BigDecimal;
    public class Order {
        private BigDecimal price;
        // 计算订单退款金额
        BigDecimal refund() {
            return price.negate();
        }
        void ship() { courier.call(); }
    }
    //- src/shop/我的 笔记.md
    Remember the milk.
    //- src/mail.py
    def send_invoice(customer):
        return smtp.deliver(customer)
"""


@pytest.fixture(autouse=True)
def shop(project):
    project.write(SHOP)


def test_a_selection_comes_with_its_imports_and_what_encloses_it(stoker, model, snapshot):
    stoker("ask", "Why?", "src/shop/Order.java:7")
    snapshot("selection", model.requests[0].body["messages"][-1]["content"])


@pytest.mark.parametrize(
    ("question", "shown", "hidden"),
    [
        ("What is @src/mail.py?", "smtp.deliver", "negate"),
        ("请解释@mail.py的作用", "smtp.deliver", "negate"),
        ("See @file src/shop/Order.java:9.", "courier.call", "negate"),
        ("See @ORDER.JAVA", "courier.call", "smtp"),
        ('Read @"src/shop/我的 笔记.md"', "the milk", "smtp"),
        ("Sum up @src/shop/", "the milk", "smtp"),
        ("Sum up @shop/", "the milk", "smtp"),
        ('See @"src/shop/Order.java":9', "courier.call", "negate"),
        ("Sum up @folder:src/shop", "negate", "smtp"),
        ("Is @Order.refund() right?", "negate", "courier"),
        ("Is @symbol:send_invoice right?", "smtp.deliver", "negate"),
        ("退款在哪里算？", "negate", "smtp"),
        ("@project @mail.py 退款", "negate", "milk"),
    ],
)
def test_what_a_question_brings(talk, model, question, shown, hidden):
    answer = talk(question)
    assert shown in model.requests[0].prompt
    assert hidden not in model.requests[0].prompt
    assert answer["sources"]


def test_an_annotation_or_an_address_is_plain_text_and_a_wrong_file_is_said(talk, tmp_path):
    (tmp_path / "outside.txt").write_text("canary")
    assert "notices" not in talk("Is @Override needed? Write to me@mail.py or see `@src/mail.py`", search=False)
    assert "Did you mean src/mail.py" in talk("See @src/mial.py", search=False)["notices"][0]
    assert talk("See @../outside.txt", search=False)["sources"] == []
    assert talk.client.attempt("TALK:ASK", {"inputText": "@symbol:Nothing"})["code"] == 404


def test_no_mention_sends_an_ignored_file(talk, project, model):
    project.write("//- .gitignore\n/src/private.txt\n//- src/.env.local\nKEY=old\n//- src/private.txt\nold\n")
    git(project.root, "init", "--quiet")
    git(project.root, "add", "--force", ".")
    commit_all(project.root)
    for name in ("src/.env.local", "src/private.txt"):
        project.save(name, "KEY=canary\n")
    project.save("src/mail.py", "# 计算订单退款金额\n".encode("gbk"))
    talk("@src @diff @project KEY")
    assert talk.client.attempt("TALK:ASK", {"inputText": "@src/private.txt"})["code"] == 403
    assert "+# 计算订单退款金额" in model.requests[0].prompt
    assert "canary" not in model.requests[0].prompt


def test_a_diff_before_the_first_commit_and_with_no_repository(talk, project, model):
    assert "not in a git repository" in talk.client.attempt("TALK:ASK", {"inputText": "@diff"})["msg"]
    git(project.root, "init", "--quiet")
    git(project.root, "add", "src/mail.py")
    talk("@diff")
    assert "+def send_invoice" in model.requests[0].prompt


def test_sources_are_listed_and_invented_paths_flagged(stoker, model):
    model.says("See shop/Order.java:6, src/mail.py:99 and `src/Refunds.java:3`, in Node.js or at http://x.io/a.py.\n")
    model.says("```\nnew/file.py\n```")
    ran = stoker("ask", "Where is the refund?")
    assert "not in the project: src/mail.py:99, src/Refunds.java:3." in ran.err
    assert "Sources:\n  src/shop/Order.java:" in ran.err
    assert "not in the project" not in stoker("ask", "Where is the refund?").err


def test_a_follow_up_is_searched_for_in_its_rewritten_forms(talk, model):
    talk("Hello", search=False)
    model.says("Sure: <question>How is an\ninvoice sent?</question><QUESTION>milk?</QUESTION><question>x</question>")
    answer = talk("And that?", "Thus.")
    assert "Hello" in model.requests[1].prompt
    assert {source["path"] for source in answer["sources"]} >= {"src/mail.py", "src/shop/我的 笔记.md"}
    assert answer["text"] == "Thus."


@pytest.mark.parametrize("failure", ["no tags", "error", "slow"])
def test_a_failed_rewrite_leaves_the_original(connect, model, failure):
    client = connect(STOKER_CHAT_REWRITE_SECONDS="1")
    model.refuses(400, {}) if failure == "error" else model.says("I think so", *[Gate()] * (failure == "slow"))
    result = client.call("TALK:QUESTION_ENHANCE", {"inputText": "And that?"}, sessionId="s")
    assert (result["questions"], result["rewritten"]) == (["And that?"], False)


def test_a_next_question_is_suggested(talk, model):
    talk("Hello", search=False)
    for said in ("<question>Why so?</question>", "Perhaps:\n- Why so?"):
        model.says(said)
        assert talk.client.call("TALK:PREDICT", sessionId="s")["question"] == "Why so?"


def test_a_menu_offers_files_folders_and_symbols(talk):
    talk.client.call("RAG:INDEX")

    def offered(prefix):
        return [one["text"] for one in talk.client.call("TALK:MENTIONS", {"prefix": prefix})["mentions"]]

    assert (offered("or"), offered("di")) == (["Order", "src/shop/Order.java"], ["diff"])
    assert offered("src/shop") == ["src/shop/", '"src/shop/我的 笔记.md"', "src/shop/Order.java"]


def test_tags_and_decorators_in_prose_stay_text(talk):
    assert "notices" not in talk("Is the @file tag needed beside @app.route?")


def test_a_file_that_is_named_twice_is_sent_once(stoker, model):
    stoker("ask", "What is @mail.py?", "src/mail.py")
    assert model.requests[0].prompt.count("smtp.deliver") == 1
