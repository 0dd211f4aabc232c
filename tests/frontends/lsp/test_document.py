import re

from hypothesis import given
from hypothesis import strategies as st
from lsprotocol import types as lsp

from stoker.frontends.lsp.document import ENCODINGS, TextDocument

texts = st.lists(st.sampled_from(["a", "中", "😀", "\f", "\u2028", "\n", "\r\n", " "]), max_size=12).map("".join)


@given(texts, texts, texts, texts, st.sampled_from(ENCODINGS))
def test_a_change_lands_where_the_editor_made_it(before, old, new, after, encoding):
    def end_of(text, encoding):
        *above, line = re.split("\r\n|\n", text)
        return {
            "line": len(above),
            "character": len(line.encode(encoding)) * 8 // int(encoding[4:]) - (encoding != "utf-8"),
        }

    span = lsp.Range(*(lsp.Position(**end_of(text, encoding)) for text in (before, before + old)))
    document = TextDocument.of("file:///a", before + old + after, encoding)
    assert document.changed(span, new).text == (before + new + after).replace("\r\n", "\n")
    assert document.to_engine(span) == [end_of(before, "utf-16"), end_of(before + old, "utf-16")]
    assert document.from_engine(document.to_engine(span)) == span


def test_a_place_past_an_end_or_inside_a_character_is_brought_back():
    document = TextDocument.of("file:///a", "a😀\nb", "utf-8")
    places = [document.place(lsp.Position(*at)) for at in [(0, 3), (0, 99), (7, 0)]]
    assert places == [(0, 1), (0, 2), (1, 1)]
