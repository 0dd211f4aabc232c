"""The system prompt of TALK:ASK."""

import pytest

from stoker.prompts import Texts, estimate_tokens

HUGE = "".join(f"- Rule {number} says to keep things simple.\n" for number in range(20_000))


def system(request):
    return request.body["messages"][0]["content"]


def test_with_nothing_added_it_is_the_base_alone(model, connect):
    connect().call("TALK:ASK", {"inputText": "Why?"})
    assert system(model.requests[0]) == Texts().render("styles/direct", {"name": "Stoker"})


def test_it_has_the_files_rules_the_users_modules_and_the_language(project, model, connect):
    project.write("""
        //- AGENTS.md
        Root rule.
        //- web/AGENTS.md
        Web rule.
        //- web/app.js
        run()
        //- .stoker/templates/styles/direct.md
        You are ours.
        //- .stoker/modules/team.md
        Team rule.
    """)
    connect(STOKER_PROGRAMMING_LANGUAGE="Go").call("TALK:ASK", {"inputText": "Why?"}, path="web/app.js")
    assert system(model.requests[0]).startswith(
        "You are ours.\n\nTeam rule.\n\n# Project rules\n\nFollow these rules from web/AGENTS.md:\n\nWeb rule.\n\n"
        "# Language\n\nWrite code in Go"
    )


@pytest.mark.parametrize(
    ("window", "limit", "setting"), [("100000", 2000, "prompt.task_tokens"), ("1200", 300, "context_window")]
)
def test_huge_rules_are_shortened_alike_for_every_question(project, model, connect, window, limit, setting):
    project.save("AGENTS.md", HUGE)
    client = connect(STOKER_CONTEXT_WINDOW=window, STOKER_LANGUAGE="en")
    answers = [client.call("TALK:ASK", {"inputText": question}) for question in ("Why?", "And why not? " * 50)]
    first, second = map(system, model.requests)
    assert first == second and limit * 0.9 < estimate_tokens(first) <= limit
    assert "- Rule 0 " in first and first.endswith("simple.\n\n# Language\n\nReply in English.")
    assert answers[0]["notices"] == [
        f"To keep the system prompt to {limit:,} tokens, project_rules was shortened. Raise {setting}."
    ]


@pytest.mark.parametrize("content", [b"\x89PNG\0\0\0\1", b"x" * 6 * 2**20], ids=["binary", "6 MB"])
def test_unreadable_rules_do_not_fail_the_question(project, model, connect, content):
    project.save("AGENTS.md", content)
    answer = connect().call("TALK:ASK", {"inputText": "Why?"})
    assert answer["text"] == "OK" and answer["notices"][0].startswith("The project's rules are left out: AGENTS.md is")
