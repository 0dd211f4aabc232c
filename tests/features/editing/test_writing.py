import os
import stat

import pytest

from kit.project import marked_range

BEFORE = "first = 1\n\n\ndef f():\n    return‸ 1\n\n\nlast = 2\n"
NEW = "def f():\n    return 2"


@pytest.fixture
def file(project):
    return project.write(f"//- a.py\n{BEFORE}").root / "a.py"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize(
    "text", ["// 中文注释\nint a;\n", "// 中文注释\r\nint a;", "// 中文注释\r\nint a;\nint z;\r\n"]
)
def test_only_the_edits_bytes_change(editor, project, encoding, text):
    file = project.save("a.c", text.encode(encoding))
    project.cursor = {"path": "a.c", "range": marked_range("\n‸int a;‸")}
    offer = editor.offer("int b; // 乙")
    assert file.read_bytes() == text.encode(encoding)
    assert editor.accept(offer)["written"] == ["a.c"]
    assert file.read_bytes() == text.replace("a;", "b; // 乙").encode(encoding)
    editor.client.call("DIALOG:UNDO")
    assert file.read_bytes() == text.encode(encoding)


def test_what_the_encoding_cannot_hold_is_refused(editor, project):
    project.save("a.c", "// 中文\nint a;".encode("gbk"))
    project.cursor = {"path": "a.c", "range": marked_range("\n‸int a;‸")}
    assert "saved as GBK, which cannot hold 😀" in editor.refusal("```\nint a; // 😀\n```")


def test_permissions_and_links_stay(editor, project, file):
    file.chmod(0o751)
    (project.root / "link.py").symlink_to("a.py")
    project.cursor["path"] = "link.py"
    editor.apply(NEW)
    assert ((project.root / "link.py").is_symlink(), stat.S_IMODE(file.stat().st_mode)) == (True, 0o751)
    os.link(file, project.root / "twin.py")
    editor.apply("def f(): ...")
    assert "def f(): ...\n\n\nlast" in (project.root / "twin.py").read_text()
    assert sorted(path.name for path in project.root.iterdir()) == ["a.py", "link.py", "twin.py"]


def test_a_read_only_file_is_refused_and_the_edit_waits(editor, file):
    offer = editor.offer(NEW)
    file.chmod(0o444)
    assert "read-only" in editor.accept(offer)["msg"]
    assert editor.client.call("DIALOG:LIST")["edits"] == []
    file.chmod(0o644)
    assert editor.accept(offer)["code"] == 200
    assert editor.accept(offer)["code"] == 404


def test_the_users_own_changes_elsewhere_are_kept(editor, file):
    offer = editor.offer(NEW)
    theirs = "import os\n" + file.read_text().replace("last = 2", "last = 3")
    file.write_text(theirs)
    editor.accept(offer)
    assert file.read_text() == theirs.replace("return 1", "return 2")


@pytest.mark.parametrize(
    ("old", "new"), [("return 1", "return 9"), ("def f()", "def f(x)"), ("():\n", "():\n    g()\n")]
)
def test_a_change_to_its_own_lines_makes_it_stale(editor, file, old, new):
    offer = editor.offer(NEW)
    file.write_text(theirs := file.read_text().replace(old, new))
    assert (editor.accept(offer)["code"], file.read_text()) == (409, theirs)


def test_an_open_document_gets_the_edit_sent_back(editor, file):
    saved = file.read_text()
    editor.client.call("ACTION:OPEN_DOCUMENT", path="a.py", content=saved)
    offer = editor.offer(NEW)
    editor.client.call("ACTION:OPEN_DOCUMENT", path="a.py", content=f"# 😀\n{saved}".replace("\n", "\r\n"))
    applied = editor.accept(offer)
    assert (applied["written"], file.read_text()) == ([], saved)
    span = [{"line": 5, "character": 0}, {"line": 6, "character": 0}]
    assert applied["edits"] == [{"path": "a.py", "range": span, "newText": "    return 2\r\n"}]


def test_a_rejected_edit_is_gone(editor, file):
    offer = editor.offer(NEW)
    editor.client.call("DIALOG:REJECT", {"editId": offer["editId"]})
    assert (editor.accept(offer)["code"], "return 1" in file.read_text()) == (404, True)


def test_undo_goes_back_edit_by_edit_after_a_restart_and_spares_later_work(stoker, model, file):
    versions = [file.read_text()]
    for number in (2, 3):
        model.says(f"```\ndef f():\n    return {number}\n```")
        assert "Written: a.py" in stoker("edit", "a.py::f", "Change it", "--yes").err
        versions.append(file.read_text())
    file.write_text(versions[2] + "mine = 1\n")
    assert "undoing it would lose that" in stoker("undo").complaint
    file.write_text(versions[2])
    assert stoker("undo", "--list").out.count("edit: Change it") == 2
    for version in versions[1::-1]:
        assert (stoker("undo").status, file.read_text()) == (0, version)
    assert "no edit to undo" in stoker("undo").complaint
