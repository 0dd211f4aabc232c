from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stoker.prompts import BudgetError, Part, estimate_tokens, fit, leading_lines, share, trailing_lines

TEXT = st.text("ab 字\n", max_size=60)
MEASURE = st.sampled_from([len, estimate_tokens])


def cuttable(name, text, **more):
    return Part(name, text, cut=partial(leading_lines, text), **more)


@st.composite
def parts(draw):
    make = draw(st.sampled_from([Part, cuttable]))
    short = draw(st.none() | TEXT)
    return make("part", draw(TEXT), importance=draw(st.integers(0, 2)), required=draw(st.booleans()), short=short)


def test_the_least_important_part_goes_first_and_order_stays():
    fitted = fit([Part("a", "aaaa", 1), Part("b", "bbbb", 0), Part("c", "cccc", 2)], 10)
    assert (fitted.text, fitted.dropped, fitted.shortened) == ("aaaa\n\ncccc", ["b"], [])


def test_a_short_form_is_preferred_to_dropping_another_part():
    fitted = fit([Part("a", "a" * 10, 1, short="a"), Part("b", "bbbb")], 10)
    assert (fitted.text, fitted.shortened) == ("a\n\nbbbb", ["a"])


def test_equals_that_can_be_cut_divide_the_room():
    fitted = fit([cuttable("a", "a" * 99), cuttable("b", "b" * 99), cuttable("c", "cc")], 22, separator="")
    assert fitted.texts == ["a" * 10, "b" * 10, "cc"]


def test_spare_room_lengthens_a_short_form_that_can_be_cut():
    assert fit([cuttable("a", "a" * 99, importance=1, short="a"), Part("b", "bb")], 10).text == "aaaaaa\n\nbb"


def test_a_budget_below_nothing_is_an_error():
    with pytest.raises(BudgetError):
        fit([Part("a", "a")], -1)


@given(st.lists(parts(), max_size=6), st.integers(0, 200), MEASURE)
def test_the_budget_holds_unless_the_required_parts_alone_exceed_it(parts, budget, measure):
    smallest = [min(part.text, part.short or part.text, key=measure) for part in parts if part.required]
    if measure("\n\n".join(filter(None, smallest))) > budget:
        with pytest.raises(BudgetError):
            fit(parts, budget, measure)
        return
    fitted = fit(parts, budget, measure)
    assert measure(fitted.text) <= budget
    for part, text in zip(parts, fitted.texts, strict=True):
        assert text in (part.text, part.short) or (not part.required and part.text.startswith(text))


def test_what_one_does_not_want_goes_to_the_others_by_weight():
    assert share(100, {"a": 10, "b": 500, "c": 500}, {"a": 1, "b": 2, "c": 1}) == {"a": 10, "b": 60, "c": 30}


@given(st.integers(-5, 300), st.dictionaries(st.sampled_from("abcd"), st.integers(0, 200)))
def test_shares_use_the_budget_and_exceed_nothing(budget, wants):
    shares = share(budget, wants)
    assert all(0 <= shares[name] <= want for name, want in wants.items())
    assert sum(shares.values()) == min(max(budget, 0), sum(wants.values()))


def test_lines_are_cut_whole_unless_there_is_only_one():
    assert (leading_lines("one\ntwo\nsix", 9), trailing_lines("one\ntwo\nsix", 9)) == ("one\ntwo\n", "two\nsix")
    assert (leading_lines("abcdef", 2), trailing_lines("abcdef", 2)) == ("ab", "ef")


@given(TEXT, st.integers(0, 70), MEASURE)
def test_the_ends_of_a_text_keep_to_their_limit(text, limit, measure):
    start, end = leading_lines(text, limit, measure), trailing_lines(text, limit, measure)
    assert text.startswith(start) and text.endswith(end)
    assert max(measure(start), measure(end)) <= limit
