import os
import subprocess

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from kit.outside import program
from stoker.base.atomic import write_all
from stoker.base.errors import BadRequest, Forbidden
from stoker.base.textfile import TextFile
from stoker.workspace.edits.hunks import rebase, unified_diff
from stoker.workspace.edits.splicing import spliced

WORDS = st.text("ab 中\t\x0c", max_size=3)
LINES = st.lists(st.tuples(WORDS, st.sampled_from(["\n", "\r\n"])).map("".join), max_size=6)
ENCODINGS = st.sampled_from(["utf-8", "gb18030", "utf-16-le", "utf-16-be"])


@given(LINES, LINES, LINES, WORDS, st.lists(WORDS, max_size=4), ENCODINGS, st.booleans())
@settings(max_examples=500)
def test_every_byte_outside_an_edit_stays(above, old, below, last, new, encoding, has_mark):
    head = "\ufeff" * has_mark + "".join(f"<{number}{line}" for number, line in enumerate(above))
    tail = "".join(f">{number}{line}" for number, line in enumerate(below)) + f">{last}" * bool(last)
    saved = head + "".join(old) + tail
    text = TextFile.of(head + "".join(f"{line}\n" for line in new) + tail).text
    data = spliced(saved.encode(encoding), TextFile.of(saved, encoding), text, "a")
    assert TextFile.of(data.decode(encoding)).text == text
    assert data.startswith(head.encode(encoding))
    assert data.endswith(tail.encode(encoding))


def test_a_stray_byte_stays_and_its_line_cannot_be_rewritten():
    data = "// 中文中文中文\n// caf".encode() + b"\xe9\nint a;\n"
    file = TextFile(data.decode("utf-8", "replace"))
    assert spliced(data, file, file.text.replace("a;", "b;"), "a") == data.replace(b"a;", b"b;")
    with pytest.raises(BadRequest, match="near line 2"):
        spliced(data, file, file.text.replace("caf", "bar"), "a")


TEXTS = st.lists(st.sampled_from(["a", "b", "c", ""]), max_size=30).map("\n".join)


@given(before=TEXTS, after=TEXTS)
@settings(max_examples=40)
def test_git_applies_our_diff(tmp_path_factory, before, after):
    assume(before != after)
    file = tmp_path_factory.mktemp("diff") / "a.txt"
    file.write_text(before)
    subprocess.run(
        [program("git"), "apply"], input=unified_diff("a.txt", before, after).encode(), cwd=file.parent, check=True
    )
    assert file.read_text() == after


@given(st.integers(0, 9), st.integers(0, 9))
def test_two_changes_merge_unless_they_meet(ours, theirs):
    def text(**changed):
        return "".join(f"{next((who for who, at in changed.items() if at == line), line)}\n" for line in range(10))

    merged = rebase(text(), text(ours=ours), text(theirs=theirs))
    assert merged == (None if ours == theirs else text(ours=ours, theirs=theirs))


def test_all_files_are_written_or_none(tmp_path):
    (tmp_path / "old").write_text("old")
    (tmp_path / "folder").mkdir()
    with pytest.raises(Forbidden, match="folder cannot be written"):
        write_all({tmp_path / "old": b"new", tmp_path / "deep/new": b"new", tmp_path / "folder": b"new"})
    assert (sorted(os.listdir(tmp_path)), (tmp_path / "old").read_text()) == (["folder", "old"], "old")  # noqa: PTH208
