from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from stoker.prompts import quote


def test_code_stands_under_its_place():
    assert quote("x = 1\n", "src/a.py", "python", (3, 3)) == "src/a.py:3-3\n```python\nx = 1\n```"


def test_a_path_or_language_cannot_add_lines():
    assert quote("x", "a\n# b", "c++\n``` d") == "a # b\n```c++d\nx\n```"


@given(st.lists(st.sampled_from(["```", "`", "~~~", "\n", " ", "# a", "码"])).map("".join))
def test_a_markdown_parser_reads_back_one_fence_with_the_very_code(code):
    [fence] = MarkdownIt().parse(quote(code))
    assert fence.content == code.removesuffix("\n") + "\n"
