from stoker.code import enclosing, enclosing_class, enclosing_function, find_symbol

SHOP = """
    class Shop:
        def __init__(self):
            self.open = True

        def sell(self):
            def tax():
                pass
            return tax

    def sell(): pass
"""


def test_enclosing_runs_from_the_outside_in(outline_of):
    shop = outline_of("python", SHOP)
    assert [symbol.name for symbol in enclosing(shop, 6)] == ["Shop", "sell", "tax"]
    assert [symbol.name for symbol in enclosing(shop, 1, 6)] == ["Shop"]
    assert enclosing(shop, 8) == []


def test_the_function_and_class_around_a_selection(outline_of):
    shop = outline_of("python", SHOP)
    assert enclosing_function(shop, 2).name == "__init__"
    assert enclosing_function(shop, 6, 7).name == "sell"
    assert enclosing_function(shop, 3) is None
    assert enclosing_class(shop, 6).name == "Shop"
    assert enclosing_class(shop, 9) is None


def test_find_symbol_prefers_the_outermost(outline_of):
    shop = outline_of("python", SHOP)
    assert find_symbol(shop, "sell").start_line == 9
    assert find_symbol(shop, "Shop.sell").start_line == 4
    assert find_symbol(shop, "Shop.tax") is None


def test_methods_declared_apart_belong_to_their_owner(outline_of):
    go = outline_of("go", "package p\ntype Shop struct{}\nfunc (s *Shop) Sell() {\n}\n")
    assert find_symbol(go, "Shop.Sell").start_line == 2
    assert enclosing_class(go, 3).name == "Shop"


def test_a_definition_wins_over_its_prototype(outline_of):
    cpp = outline_of("cpp", "class Shop { void sell(); };\nvoid Shop::sell() {\n}\n")
    assert find_symbol(cpp, "Shop::sell").start_line == 1
