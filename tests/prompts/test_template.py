import pytest
from hypothesis import given
from hypothesis import strategies as st

from stoker.prompts import Template, TemplateError

MARKUP = st.lists(st.sampled_from(["$[", "]$", "$IF:", "!", "a", "[", "]", "$", " ", "\n", "$[a]$", "$IF:a["])).map(
    "".join
)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Hello $[name]$, $[zero]$$[nothing]$", "Hello 世界, 0"),
        ("$IF:name[yes]$$IF:zero[no]$$IF:missing[no]$", "yes"),
        ("$IF:!missing[a$IF:name[b$IF:!name[no]$]$c]$", "abc"),
        ("$IF:missing[$[undefined]$]$", ""),
        ("$IF:name[a[0]$[zero]$]$", "a[0]0"),
        ("^[a-z]$ costs $5", "^[a-z]$ costs $5"),
    ],
)
def test_rendering(source, expected):
    assert Template(source).render({"name": "世界", "zero": 0, "nothing": None}) == expected


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("a\n  $[nmae]$", "line 2, column 3: there is no variable nmae. Did you mean name?"),
        ("$IF:name[open", "line 1, column 1: $IF:name[ is never closed"),
        ("x $[name", "line 1, column 3: $[ is not complete"),
        ("$IF:[x]$", "Write it as $IF:flag[ … ]$"),
        ("a[0]$IF:", "column 5: $IF: is not complete"),
    ],
)
def test_an_error_gives_the_place_and_the_remedy(source, message):
    with pytest.raises(TemplateError, match=r"^Template greeting, ") as raised:
        Template(source, "greeting").render({"name": ""})
    assert message in str(raised.value)


def test_deep_nesting_needs_no_recursion():
    assert Template("$IF:a[" * 5000 + "x" + "]$" * 5000).render({"a": True}) == "x"


def test_it_names_what_it_reads():
    assert Template("$[a]$$IF:!b[$[c.d]$]$").names == ["a", "b", "c.d"]


@given(MARKUP)
def test_a_value_is_never_expanded(value):
    assert Template("<$IF:on[$[a]$]$>").render({"on": True, "a": value}) == f"<{value}>"


@given(MARKUP)
def test_any_source_renders_or_fails_at_a_place_within_it(source):
    try:
        assert "$IF:" not in Template(source).render({"a": "x"})
    except TemplateError as error:
        assert source.split("\n")[error.line - 1][error.column - 1] == "$"
