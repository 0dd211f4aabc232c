import pytest

from stoker.code import language_named, parse


def test_declarations(sketch):
    assert sketch(
        "kotlin",
        """
        data class Page<T>(val items: List<T?>, size: Int) : Base<T>(size), Sized {
            private var seen = 0
            init { val local = 1 }
            constructor() : this(listOf(), 0) {}
            companion object {
                const val MOST = 9
            }
        }
        enum class Color { RED, GREEN }
        fun interface Listener { fun on(vararg pages: Page<*>) }
        object Pages
        typealias Names = Page<String>
        fun <T> Page<T>.first(): T? = items[0]
        val Page<*>.isEmpty: Boolean get() = items.isEmpty()
        fun main() { val local = 1 }
        """,
    ) == [
        "class Page: data class Page<T>(val items: List<T?>, size: Int) : Base<T>(size), Sized",
        "  property items: val items: List<T?>",
        "  property seen: private var seen = 0",
        "  constructor Page: constructor()",
        "  class Companion: companion object",
        "    constant MOST: const val MOST = 9",
        "  constant MOST: const val MOST = 9",
        "  method getItems: fun getItems(): List<T?>",
        "  constructor Page: constructor(items: List<T?>, size: Int)",
        "  method copy: fun copy(items: List<T?>, size: Int): Page<T>",
        "enum Color: enum class Color",
        "  enum_member RED: RED",
        "  enum_member GREEN: GREEN",
        "interface Listener: fun interface Listener",
        "  method on: fun on(vararg pages: Page<*>)",
        "class Pages: object Pages",
        "  constant INSTANCE: val INSTANCE: Pages",
        "type Names: typealias Names = Page<String>",
        "function first: fun <T> Page<T>.first(): T?",
        "property isEmpty: val Page<*>.isEmpty: Boolean",
        "function main: fun main()",
    ]


def test_imports(imports_of):
    assert imports_of("kotlin", "import a.B\nimport a.c.*\nimport a.D as E\n") == [
        ("a", ("B", "B")),
        ("a.c", "wildcard"),
        ("a", ("D", "E")),
    ]


def test_locals(bindings_at):
    found = bindings_at(
        "kotlin",
        """
        fun f(page: Page<Order>?, vararg ids: Long) {
            val (key, value) = pair
            var total: Long = 0
            page.items.forEach { gone -> }
            for (order in page.items) {
                val line = order.$0
            }
        }
        """,
    )
    assert [(each.name, each.type or each.value) for each in found] == [
        *(("page", "Page<Order>?"), ("ids", "Long..."), ("key", ""), ("value", "")),
        *(("total", "Long"), ("order", "page.items")),
    ]


@pytest.mark.parametrize(
    "source",
    [
        "class A { fun f() = 1 }\n",
        "class A {\n  class B\n  private constructor(\n    val c: Int,\n  )\n}\n",
        'val json = $$"$name"\n',
    ],
)
def test_valid_code_that_the_grammar_refuses_is_read(source):
    assert not parse(source, language_named("kotlin")).has_errors


def test_an_annotated_declaration_is_not_taken_for_an_expression(sketch):
    source = "package a\n@Retention(RUNTIME)\nannotation class Marked\n"
    assert sketch("kotlin", source) == ["interface Marked: annotation class Marked"]


@pytest.mark.parametrize("source", ["class A {\n  val b = 1\n  @", "class A\n@Inject", "val a = 1\n@Named(b"])
def test_an_annotation_at_the_very_end_does_not_hang_the_parser(source, outline_of):
    assert outline_of("kotlin", source).language == "kotlin"
