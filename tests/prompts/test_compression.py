import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from stoker.prompts import BudgetError, Builder, PromptError, Rules, Texts, compress, estimate_tokens, optimize

UNITS = {"chars": len, "tokens": estimate_tokens}
UNIT = st.sampled_from(list(UNITS))
PROSE = st.lists(st.sampled_from(["word", " ", "   ", ". ", "规则。", ":", "\n", "\n\n\n", "`a  b`"]), max_size=25)
CODE = st.lists(st.sampled_from(["", "", "# no heading", "x  =  1.  ", "\tb", "```", "~~~ a"]), max_size=6)
LONG = "Keep each function small, and give it a name that says what it does. " * 4
FENCE = "```py\nx  =  1\n\n\n\n# no heading  \n```"
DOCUMENT = f"{LONG}\n\n# Style\n\n{LONG}\n\n{FENCE}\n\n# Safety, first\n\n\nNever  guess.\n## Keys\nHide them."


@st.composite
def documents(draw):
    """A text in which each piece carries its number, and its sections by name."""
    sections, number = {}, 0
    for index in range(draw(st.integers(1, 5))):
        pieces = [f"# S{index}"]
        for is_code in draw(st.lists(st.booleans(), max_size=4)):
            number += 1
            marks = draw(st.sampled_from(["````", "~~~~"]))
            lines = [f"{marks}<{number}>", *draw(CODE), marks] if is_code else [f"<{number}>{''.join(draw(PROSE))}end"]
            pieces.append("\n".join(lines))
        sections[f"S{index}"] = draw(st.sampled_from(["\n", "\n\n", "\n\n\n"])).join(pieces)
    return draw(st.sampled_from(["\n", "\n\n\n"])).join(sections.values()), sections


def fences(text):
    """As an independent parser sees them, marks included."""
    lines = text.split("\n")
    return ["\n".join(lines[slice(*token.map)]) for token in MarkdownIt().parse(text) if token.type == "fence"]


def check_order_and_fences(before, after):
    numbers = [int(number) for number in re.findall(r"<(\d+)>", after)]
    assert numbers == sorted(set(numbers))
    assert set(fences(after)) <= set(fences(before))


@given(documents(), st.integers(0, 500), UNIT, st.data())
def test_the_properties_of_compression(document, target, unit, data):
    text, sections = document
    preserve = [name for name in sections if data.draw(st.booleans())]
    measure = UNITS[unit]
    try:
        result = compress(text, target, unit, preserve=preserve).text
    except BudgetError:
        assert measure("\n\n".join(sections[name] for name in preserve)) > target
        return
    assert measure(result) <= target
    assert all(sections[name] in result for name in preserve)
    check_order_and_fences(text, result)
    assert compress(result, target, unit, preserve=preserve).text == result
    assert compress(text, target, unit, preserve=reversed(preserve)).text == result


@given(documents(), st.none() | st.integers(0, 500), st.booleans())
def test_the_properties_of_optimizing(document, max_chars, compact):
    text, _ = document
    result = optimize(text, max_chars=max_chars, compact=compact).text
    check_order_and_fences(text, result)
    assert optimize(result, max_chars=max_chars, compact=compact).text == result
    if max_chars is None:
        assert fences(result) == fences(text)
        assert result.split() == text.split()
    else:
        assert len(result) <= max_chars


@given(st.text("a `~#>-.:\n\t\r字。", max_size=120), st.integers(0, 120), st.booleans())
def test_any_text_keeps_to_the_target_and_settles(text, target, compact):
    assert len(compress(text, target).text) <= target
    once = optimize(text, max_chars=target, compact=compact).text
    assert optimize(once, max_chars=target, compact=compact).text == once


@given(documents(), st.integers(0, 500), st.lists(st.text("ab `#\n") | PROSE.map("".join), min_size=8, max_size=8))
def test_no_reply_of_a_model_breaks_the_properties(document, target, replies):
    text, _ = document
    result = compress(text, target, shorten=lambda text, chars: replies.pop()).text
    assert len(result) <= target
    check_order_and_fences(text, result)


@given(st.sampled_from(["en", "zh"]), st.sampled_from(list(Builder().presets)), st.integers(0, 2500), UNIT)
def test_a_preset_keeps_to_the_target_and_to_its_order(language, preset, target, unit):
    prompt = Builder(Texts(language)).build(preset)
    result = compress(prompt, target, unit)
    assert UNITS[unit](result.text) <= target
    kept = [section.name for section in result.prompt.sections]
    assert kept == [section.name for section in prompt.sections if section.name not in result.dropped]
    assert compress(result.prompt, target, unit).text == result.text


def test_short_forms_come_before_any_dropping():
    prompt = Builder().build("security-auditor")
    shortest = "\n\n".join(section.short for section in prompt.sections)
    result = compress(prompt, len(shortest))
    assert (result.text, result.dropped) == (shortest, ())


def test_long_rules_are_cut_at_a_line_and_leave_room_for_what_follows():
    rules = Rules("AGENTS.md", "".join(f"- Rule {number}\n" for number in range(2000)))
    prompt = Builder().build("general-assistant", {"programming_language": "Go"}, rules=rules)
    result = compress(prompt, 2000)
    assert (result.shortened, result.dropped) == (("project_rules",), ())
    assert re.search(r"- Rule \d+\n\n# Language", result.text) and len(result.text) > 1980


def test_one_endless_sentence_is_cut_at_a_word():
    assert compress("word " * 100, 52).text == ("word " * 10).strip()
    assert compress("字" * 500, 50).text == "字" * 50


def test_a_preserved_heading_keeps_its_spacing_and_subsections():
    result = compress(DOCUMENT, 130, preserve=["safety, FIRST"])
    assert result.text.endswith("\n\n# Safety, first\n\n\nNever  guess.\n## Keys\nHide them.")


def test_modules_are_preserved_by_name_or_heading_even_if_left_out():
    prompt = Builder().build("devops-engineer")
    wanted = "\n\n".join(section.text for section in prompt.sections if section.name in ("tools_manual", "security"))
    assert compress(prompt, len(wanted), preserve=["## Tools manual", "security, workflow"]).text == wanted


def test_what_cannot_be_done_says_why():
    with pytest.raises(BudgetError, match=r"preserved sections alone \(Style\) need \d+ tokens, but the limit is 5"):
        compress(DOCUMENT, 5, "tokens", preserve=["Style"])
    with pytest.raises(PromptError, match=r"no section Stlye\. Did you mean Style"):
        compress(DOCUMENT, 5000, preserve=["Stlye"])
    with pytest.raises(PromptError, match="Did you mean tokens"):
        compress(DOCUMENT, 5, "token")


def test_optimizing_leaves_code_alone():
    text = f"\n\nA   `b  c`.  \n\n\n\n{FENCE}\n\n\n- d\n  > ```\n  > e  =  1 \n  > ```\n\n    f  =  1\n\n"
    ending = "- d\n  > ```\n  > e  =  1 \n  > ```"
    assert optimize(text).text == f"A   `b  c`.\n\n{FENCE}\n\n{ending}\n\n    f  =  1"
    assert optimize(text, compact=True).text == f"A `b  c`.\n{FENCE}\n{ending}\n    f  =  1"


def test_endless_backticks_are_no_trap():
    text = f"x {'`' * 200_000}a\n{'`' * 200_000}a`"
    assert optimize(text, compact=True).text == text


def test_a_model_rewords_what_is_not_preserved():
    asked = []

    def shorten(text, chars):
        asked.append((text, chars))
        return f"````\nSmall functions.\n\n{FENCE}\n````"

    result = compress(DOCUMENT, 450, preserve=["base"], shorten=shorten)
    [(text, chars)] = asked
    assert text == f"{LONG.strip()}\n\n{FENCE}" and chars < 450 - len(LONG)
    assert result.text.startswith(f"{LONG}\n\n# Style\n\nSmall functions.\n\n{FENCE}\n\n# Safety")
    assert (result.rewritten, result.fallback) == (("Style",), "")


@pytest.mark.parametrize("reply", ["", LONG * 2 + FENCE, "No code.", "```py\nx = 1\n```", f"# Mine\n{FENCE}", None])
def test_the_rules_stand_in_for_a_bad_reply(reply):
    result = compress(DOCUMENT, 450, preserve=["base"], shorten=lambda text, chars: reply)
    assert result.text == compress(DOCUMENT, 450, preserve=["base"]).text
    assert result.fallback and not result.rewritten


def test_the_rules_stand_in_for_a_failing_model_which_is_only_asked_when_needed():
    def shorten(text, chars):
        raise TimeoutError("no answer")

    result = compress(DOCUMENT, 300, shorten=shorten)
    assert (result.text, result.fallback) == (compress(DOCUMENT, 300).text, "TimeoutError: no answer.")
    assert compress(DOCUMENT, len(DOCUMENT), shorten=shorten).fallback == ""
