import pytest

from stoker.code import Binding


def brief(found):
    return [
        binding.name
        + (f": {binding.type}" if binding.type else "")
        + (f" {'in' if binding.iterates else '='} {binding.value}" if binding.value else "")
        + (f" #{binding.position}" if binding.position else "")
        for binding in found
    ]


@pytest.mark.parametrize("with_column", [True, False])
@pytest.mark.parametrize(
    ("language", "source", "expected"),
    [
        (
            "java",
            """
            class A {
              void other(int no) {}
              void f(Shop shop) {
                var cart = new Cart();
                { int closed; }
                if (shop instanceof Mall mall) {}
                try (Reader in = open()) {} catch (IOException gone) {}
                for (Order order : shop.orders()) {
                  order.items().forEach(item -> item.$0
                }
                int later;
              }
            }""",
            ["shop: Shop", "cart = new Cart()", "mall: Mall", "order: Order in shop.orders()", "item"],
        ),
        (
            "python",
            """
            def f(shop: Shop, *rest):
                cart: Cart = make()
                [closed for closed in rest]
                for index, order in enumerate(shop):
                    with open(order) as file: pass
                try: pass
                except OSError as error:
                    print(error.$0
            """,
            [
                *["shop: Shop", "rest", "cart: Cart = make()", "index in enumerate(shop)"],
                *["order in enumerate(shop) #1", "file = open(order)", "error: OSError"],
            ],
        ),
        (
            "typescript",
            """
            function f(shop: Shop, { id }: Props) {
              const [a, b] = pair(), { cart: mine } = shop;
              for (const order of shop.orders) {
                if (order.$0
              }
            }""",
            [
                "shop: Shop",
                'id: Props["id"]',
                "a = pair()",
                "b = pair() #1",
                "mine = shop.cart",
                "order in shop.orders",
            ],
        ),
        ("javascript", "const f = (a, b = new B()) => {\n  $0\n}", ["a", "b = new B()"]),
        ("vue", "<template/>\n<script setup lang='ts'>\nfunction f(a: A) {\n  a.$0\n}\n</script>", ["a: A"]),
        (
            "go",
            """
            package p
            func (s *Shop) f(a, b int) {
                cart, err := s.Cart()
                x, y := 1, "y"
                var total Money
                for _, order := range s.orders {
                    order.$0
                }
            }""",
            [
                *["s: *Shop", "a: int", "b: int", "cart = s.Cart()", "err = s.Cart() #1", "x = 1", 'y = "y"'],
                *["total: Money", "order in s.orders #1"],
            ],
        ),
        (
            "c",
            "void f(const struct shop *s) {\n  cart_t *c = get(), d;\n  c->$0\n}",
            ["s: const struct shop*", "c: cart_t* = get()", "d: cart_t"],
        ),
        (
            "cpp",
            "void A::f(Shop& s) {\n  auto [k, v] = s.top();\n  for (const auto& o : s) {\n    o.$0\n  }\n}",
            ["s: Shop&", "k = s.top()", "v = s.top() #1", "o in s"],
        ),
        (
            "csharp",
            """
            class A {
              void F(object o) {
                using var file = Open();
                if (o is Shop shop && Try(out int n)) {}
                foreach (var order in shop.Orders) {
                  order.$0
                }
              }
            }""",
            ["o: object", "file = Open()", "shop: Shop", "n: int", "order in shop.Orders"],
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isalpha() else "",
)
def test_bindings(bindings_at, language, source, expected, with_column):
    assert brief(bindings_at(language, source, with_column=with_column)) == expected


@pytest.mark.parametrize("with_column", [True, False])
def test_a_blank_line_after_a_python_block_goes_by_its_indentation(bindings_at, with_column):
    source = "class A:\n    def f(self):\n        x = 1\n\n{}$0\n\ndef g(y): pass\n"
    assert brief(bindings_at("python", source.format(" " * 8), with_column=with_column)) == ["self", "x = 1"]
    assert bindings_at("python", source.format(" " * 4), with_column=with_column) == []


@pytest.mark.parametrize("with_column", [True, False])
def test_a_name_being_assigned_keeps_its_earlier_meaning(bindings_at, with_column):
    source = "def f():\n    order = Order()\n    order = order.$0\n"
    assert bindings_at("python", source, with_column=with_column) == [Binding("order", value="Order()", line=1)]


def test_the_column_tells_whether_a_lambda_is_open(bindings_at):
    assert brief(bindings_at("js", "function f() {\n  xs.map(x => x.$0).length\n}")) == ["x"]
    assert bindings_at("js", "function f() {\n  xs.map(x => x).$0\n}") == []


def test_a_loop_outside_any_function(bindings_at):
    assert brief(bindings_at("python", "import a\nfor order in a.all():\n    order.$0\n")) == ["order in a.all()"]
