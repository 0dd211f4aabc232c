import pytest

from stoker.code import enclosing

JAVA = "class A {\n  void a() {\n    @@\n      go();\n    }\n    go();\n  }\n  void b() {}\n}\n"
JAVA_FLAT = "class A {\n  void a() {\n    @@\n    go();\n  }\n  void b() {}\n}\n"
SCRIPT = "class A {\n  a() {\n    @@\n      go();\n    });\n  }\n  b() {}\n}\n"
PYTHON = "class A:\n    def a(self):\n        @@\n\n    def b(self):\n        pass\n"
PYTHON_BLOCK = "class A:\n    def a(self):\n        @@\n            go()\n    def b(self):\n        pass\n"


@pytest.mark.parametrize(
    ("language", "template", "typed"),
    [
        ("java", JAVA, "if (order."),
        ("java", JAVA, "for (Item item : order."),
        ("java", JAVA_FLAT, "order."),
        ("java", JAVA_FLAT, "if (ready) {"),
        ("java", JAVA_FLAT, 'log.info("a {", order.'),
        ("csharp", JAVA, "foreach (var item in order."),
        ("cpp", JAVA.replace("\n}\n", "\n};\n"), "if (order->"),
        ("typescript", SCRIPT, "this.items."),
        ("javascript", SCRIPT, "run(order."),
        ("python", PYTHON, "total = sum([order."),
        ("python", PYTHON, "total = order."),
        ("python", PYTHON_BLOCK, "if order."),
    ],
)
def test_a_half_typed_line_spares_the_members_around_it(outline_of, language, template, typed):
    found = outline_of(language, template.replace("@@", typed))
    assert [symbol.name for symbol in enclosing(found, 2)] == ["A", "a"]
    assert [member.name for member in found.symbols[0].children] == ["a", "b"]


def test_a_half_typed_line_in_go(outline_of):
    found = outline_of("go", "package p\nfunc a() {\n\tif order.\n\t\tgo1()\n\t}\n}\nfunc b() {}\n")
    assert [(symbol.name, symbol.end_line) for symbol in found.symbols] == [("a", 5), ("b", 6)]


def test_a_half_typed_template_does_not_hide_the_script(sketch):
    source = '<template>\n  <div :a="order.\n<script>\nfunction f() {}\n</script>'
    assert "function f: function f()" in sketch("vue", source)
