from stoker.code import language_of, outline, parse
from stoker.code.declarations import FileDeclarations
from stoker.code.references import ReferenceFinder
from stoker.code.resolution.layout import Layout
from stoker.code.resolution.resolver import Resolver
from stoker.code.resolution.sources import DeclarationSource

FILES = {
    "Order.kt": "package s\nclass Order(var note: String)\n",
    "Memo.kt": "package s\nclass Memo(val note: String)\n",
    "Desk.kt": """package s
        fun f(order: Order, memo: Memo, note: String) {
            print(order.note) // note
            print(memo.note + note + "note")
            find().note
        }
        """,
    "Till.java": "package s;\nclass Till { void f(Order order) { order.setNote(null); } }\n",
}


class Texts(DeclarationSource):
    def __init__(self):
        self.files = {
            path: FileDeclarations(path, outline(parse(text, language_of(path)))) for path, text in FILES.items()
        }

    @property
    def layout(self):
        return Layout(dict.fromkeys(FILES, "s"), FILES.get)

    def find(self, package, name):
        return [each for file in self.files.values() for each in file.top_level.get(name, ()) if package == "s"]

    def declarations(self, path):
        return self.files[path]

    def lines(self, path):
        return FILES[path].split("\n")


def test_uses_are_found_by_type_and_a_match_by_name_alone_says_so():
    source = Texts()
    resolver = Resolver(source, "Order.kt", source.files["Order.kt"].outline)
    finder = ReferenceFinder(resolver, FILES["Order.kt"], lambda word: [path for path in FILES if word in FILES[path]])
    uses = finder.references("Order.kt", "note", finder.files_to_search("Order.kt", "note"))
    assert [(use.path, use.line, use.name, use.is_call, use.by_name_only) for use in uses] == [
        ("Desk.kt", 2, "note", False, False),
        ("Desk.kt", 4, "note", False, True),
        ("Till.java", 1, "setNote", True, False),
    ]
