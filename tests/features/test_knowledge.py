import docx
import pytest
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from kit.git import commit_all, git
from kit.project import Project

PAGE = "<html><script>tracker()</script><h1>发布流程</h1><p>先通知值班的同事 &amp; 再上线</p></html>"


@pytest.fixture
def handbook(tmp_path):
    return Project(tmp_path / "手册").write(
        "//- branches.md\n# Branches\nName them after the ticket.\n//- .env\nticket=canary\n"
    )


def ask(stoker, model, question):
    return stoker("ask", question, "--json").json["sources"], model.requests[-1].prompt


def save_pdf(path, text):
    writer = PdfWriter()
    page, content = writer.add_blank_page(200, 200), ContentStream(None, None)
    font = DictionaryObject(
        {NameObject("/Subtype"): NameObject("/Type1"), NameObject("/BaseFont"): NameObject("/Courier")}
    )
    page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): DictionaryObject({NameObject("/F"): font})})
    content.set_data(f"BT /F 12 Tf ({text}) Tj ET".encode())
    page.replace_contents(content)
    writer.write(path)


def test_a_folder_is_searched_and_followed_and_can_be_removed(stoker, model, handbook, home):
    assert stoker("knowledge", "add", handbook.root).out == "手册 has 1 file. Ask with @knowledge:手册.\n"
    sources, prompt = ask(stoker, model, "@knowledge:手册 How are branches named? ticket")
    assert sources == [{"path": "branches.md", "startLine": 1, "endLine": 2, "knowledge": "手册"}]
    assert ("after the ticket" in prompt, "canary" in prompt) == (True, False)
    (handbook.root / "branches.md").unlink()
    handbook.save("new.txt", "Branches bear the author's name.")
    assert [source["path"] for source in ask(stoker, model, "@knowledge branches")[0]] == ["new.txt"]
    assert "手册  folder" in stoker("knowledge", "list").out
    assert stoker("knowledge", "remove", "手册").status == 0
    assert "There is no knowledge base" in stoker("ask", "@knowledge branches").complaint
    assert ((handbook.root / "new.txt").exists(), list((home / "knowledge").iterdir())) == (True, [])


def test_html_pdf_and_docx_become_text_and_a_broken_one_is_named(stoker, model, handbook):
    handbook.save("release.HTML", PAGE.encode("gbk"))
    handbook.save("broken.pdf", b"%PDF-1.4 and no more")
    save_pdf(handbook.root / "leave.pdf", "Holidays need approval")
    document = docx.Document()
    document.add_table(1, 2).rows[0].cells[0].text = "Expenses are paid monthly"
    document.save(handbook.root / "money.docx")
    assert "broken.pdf is damaged" in stoker("knowledge", "add", handbook.root).out
    prompt = ask(stoker, model, "@knowledge 上线 holidays expenses")[1]
    assert all(text in prompt for text in ("# 发布流程", "同事 & 再上线", "need approval", "paid monthly"))
    assert "tracker" not in prompt


def test_a_web_page_is_fetched_once_and_its_password_is_not_kept(stoker, model):
    model.pages["/wiki/release"] = PAGE.encode()
    address = model.address.replace("//", "//me:secret@")
    assert (
        stoker("knowledge", "add", f"{address}/wiki/release", "--json").json["source"]
        == f"{model.address}/wiki/release"
    )
    del model.pages["/wiki/release"]
    assert "answered 404" in stoker("knowledge", "add", f"{address}/wiki/release").complaint
    assert "值班的同事" in ask(stoker, model, "@knowledge:release 怎么上线")[1]


def test_another_repository_is_cloned(stoker, model, handbook):
    git(handbook.root, "init", "--quiet")
    commit_all(handbook.root)
    assert (
        stoker("knowledge", "add", f"file://{handbook.root}", "--name", "team", "--json").json["kind"] == "repository"
    )
    assert "after the ticket" in ask(stoker, model, "@knowledge:team branches")[1]


def test_bad_sources_get_one_line_and_leave_nothing(stoker, handbook, project):
    assert "There is no gone" in stoker("knowledge", "add", "gone").complaint
    assert "There is no ~nobody-at-all" in stoker("knowledge", "add", "~nobody-at-all/docs").complaint
    assert "no text that can be read" in stoker("knowledge", "add", project.root).complaint
    assert "cannot be named" in stoker("knowledge", "add", handbook.root, "--name", "../up").complaint
    assert "secret files" in stoker("knowledge", "add", handbook.root / ".env").complaint
    assert "git clone failed" in stoker("knowledge", "add", f"file://{project.root}/none.git").complaint
    assert stoker("knowledge", "list", "--json").json["knowledge"] == []


def test_only_the_whole_name_removes_one(stoker, handbook):
    stoker("knowledge", "add", handbook.root)
    assert "Did you mean 手册?" in stoker("knowledge", "remove", "手册旧版").complaint


def test_a_page_is_read_in_its_declared_encoding_and_need_not_close_its_head(stoker, model, handbook):
    handbook.save("old.html", '<head><meta charset="big5"><title>Wiki</title><body>Release 發佈流程'.encode("big5"))
    stoker("knowledge", "add", handbook.root)
    assert "Release 發佈流程" in ask(stoker, model, "@knowledge release")[1]
