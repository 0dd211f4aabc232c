from hypothesis import given
from hypothesis import strategies as st

from stoker.prompts import Builder, analyze, diff, estimate_tokens

TEXT = "Intro.\n\n# One\n```sh\n# a comment\n```\n## 二 ##\n#hashtag\n"


def test_sections_are_headings_outside_fences():
    stats = analyze(TEXT)
    assert str(stats) == f"Prompt Stats: {len(TEXT)} chars, 8 lines, 3 sections, ~{estimate_tokens(TEXT)} tokens"
    assert [(name, size.lines) for name, size in stats.modules] == [("base", 1), ("One", 4), ("二", 2)]
    assert analyze("").total == (0, 0, 0, 0)


def test_a_built_prompt_is_counted_by_module_and_totals_like_its_text():
    prompt = Builder().build("general-assistant")
    assert [name for name, _ in analyze(prompt).modules] == ["base", "tools_manual"]
    assert analyze(prompt).total == analyze(prompt.text).total


def test_it_warns_only_above_the_size():
    assert not analyze("x" * 5000, count=len).warning
    assert "5,001 tokens, more than 5,000" in analyze("x" * 5001, count=len).warning


def test_a_diff_names_the_module_where_the_prefix_ends():
    plain, secure = (Builder().build("code-assistant", {"enable_security": on}) for on in (False, True))
    added, removed = diff(plain, secure), diff(secure, plain)
    assert (added.shared_chars, added.diverges_in) == (len(plain.text), "security")
    assert (removed.shared_ratio, removed.diverges_in) == (1, "security")
    assert "\n+# Security\n" in added.unified


def test_huge_prompts_get_their_prefix_but_no_line_diff():
    found = diff("a\n" * 20_000 + "b", "a\n" * 20_000 + "c")
    assert found.shared_chars == 40_000 and "too many to compare" in found.unified


@given(st.text("a#\n `"), st.text("a#\n `"))
def test_the_shared_prefix_is_the_longest(first, second):
    found = diff(first, second)
    size = found.shared_chars
    assert first[:size] == second[:size]
    assert (first[size : size + 1] == second[size : size + 1]) == (first == second) == (not found.diverges_in)
