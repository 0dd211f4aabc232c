import pytest

from stoker.code import language_named, parse
from stoker.code.calls import find_calls


def calls(language, source, *lines):
    return [(call.receiver, call.name) for call in find_calls(parse(source, language_named(language)), *lines)]


@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("java", 'class A { void own() { /* no() */ cart.add(new Line<>("nor()")); } }'),
        ("python", 'def own():\n    cart.add(Line("nor()"))  # no()\n'),
        ("typescript", 'function own() { /* no() */ cart?.add<T>(new Line("nor()")); }'),
        ("go", 'package a\nfunc own() { /* no() */ cart.add(Line("nor()")) }\n'),
        ("csharp", 'class A { void Own() { /* no() */ cart?.add<T>(new Line("nor()")); } }'),
        ("cpp", 'void own() {\n  /* no() */ cart::add<T>(new Line("nor()"));\n}'),
        ("rust", 'fn own() { /* no() */ cart::add::<T>(Line("nor()")); }'),
    ],
)
def test_calls_are_found_and_declarations_comments_and_strings_are_not(language, source):
    assert calls(language, source) == [("cart", "add"), ("", "Line")]


@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("python", "if cart.add(1,"),
        ("c", "#define ADD cart->add(1)\n"),
        ("rust", "fn own() {\n    assert!(cart.add(1));\n}"),
        ("vue", '<template>\n<a @click="cart.add(1)"/>\n</template>\n<script>\n// no()\n</script>'),
    ],
)
def test_what_the_grammar_does_not_parse_is_scanned(language, source):
    assert calls(language, source) == [("cart", "add")]


def test_a_call_has_its_place_in_code_points_and_lines_can_be_chosen():
    parsed = parse('first()\nname = "订单" + 订单.find()\nlast()\n', language_named("python"))
    assert find_calls(parsed, 1, 1) == [("find", "订单", "订单", 1, 17)]
