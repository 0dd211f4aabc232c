"""Every command line, flag, setting and name that the manual shows exists."""

import pytest

import stoker
import stoker.prompts
from kit import documentation as docs

CHECKS = [
    docs.wrong_command_lines,
    docs.unknown_flags,
    docs.unknown_settings,
    docs.unknown_variables,
    docs.unknown_protocol_commands,
    docs.unknown_python_names,
    docs.wrong_toml,
]


def name_of(page):
    return page.relative_to(docs.ROOT).as_posix()


@pytest.mark.parametrize("page", docs.MANUAL, ids=name_of)
def test_what_a_page_shows_exists(page):
    text = page.read_text("utf-8")
    # The guide to adding a language names the source's own functions, which look like settings.
    checks = [check for check in CHECKS if (page.name, check) != ("languages.md", docs.unknown_settings)]
    assert [f"{check.__name__}: {fault}" for check in checks for fault in check(text)] == []


@pytest.mark.parametrize("page", sorted({*docs.MANUAL, *docs.ROOT.glob("*.md")}), ids=name_of)
def test_links_lead_somewhere(page):
    assert list(docs.broken_links(page)) == []


def test_the_manual_names_all_of_the_public_python_api():
    shown = {span for page in docs.MANUAL for span in docs.spans(page.read_text("utf-8"))}
    assert {*stoker.prompts.__all__, *(f"stoker.{name}" for name in stoker.__all__)} - shown == set()


def test_the_table_of_the_prompt_library_names_only_what_it_exports():
    table = (docs.ROOT / "docs/prompts.md").read_text("utf-8").split("| Names | Purpose |")[1].partition("\n\n")[0]
    assert sorted(docs.spans(table)) == sorted(stoker.prompts.__all__)


@pytest.mark.parametrize(
    ("check", "text", "right", "wrong"),
    [
        (docs.wrong_command_lines, "```sh\nstoker {} 'Why?'  # it's short\n```", "ask", "aks"),
        (docs.wrong_command_lines, "```sh\nA=1 stoker sql {} > out.txt\n```", "list", "lsit"),
        (docs.wrong_command_lines, "```sh\nmvn test 2>&1 | stoker debug {}\n```", "--json", "--jsno"),
        (docs.wrong_command_lines, "```sh\nstoker test a.py::b {}\n```", "--run", "--write"),
        (docs.wrong_command_lines, "```console\n$ stoker review --format {}\nOutput\n```", "sarif", "xml"),
        (docs.wrong_command_lines, "```yaml\nscript:\n  - stoker search a -n {}\n```", "5", "5000"),
        (docs.wrong_command_lines, "```text\n  Example:\n    stoker outline {}\n```", "a.py", "--imports"),
        (docs.wrong_command_lines, "Run `stoker edit {}`.", "--accept", "--take"),
        (docs.wrong_command_lines, "Run `stoker config set {} 3`.", "sql.seconds", "sql.minutes"),
        (docs.unknown_flags, "Add `{} N`.", "--max-rows", "--most-rows"),
        (docs.unknown_settings, "Set `{} = false`.", "agent.sandbox", "agent.jail"),
        (docs.unknown_settings, "Set `{}`.", "base_url", "server_url"),
        (docs.unknown_variables, "Set {}.", "STOKER_SQL_SECONDS", "STOKER_SQL_MINUTES"),
        (docs.unknown_protocol_commands, "Send {}.", "TALK:ASK", "TALK:TELL"),
        (docs.unknown_python_names, "Use `stoker.{}`.", "Client", "Server"),
        (docs.unknown_python_names, "Use `stoker.prompts.{}()`.", "compress", "shrink"),
        (docs.wrong_toml, "```toml\n[sql]\n{} = 3\n```", "seconds", "minutes"),
        (docs.wrong_toml, "```toml\nprovider = '{}'\n```", "ollama", "llama"),
        (docs.wrong_toml, "```toml\nfeatures = ['{}']\n```", "chat", "talk"),
        (docs.wrong_toml, "```toml\n# other.toml\nname = {}\n```", "'a'", "a"),
    ],
)
def test_each_check_finds_a_mistake(check, text, right, wrong):
    assert list(check(text.format(right))) == []
    assert len(list(check(text.format(wrong)))) == 1


def test_a_missing_page_or_heading_is_found(tmp_path):
    (tmp_path / "a.md").write_text("# An edit's syntax\n[1](#an-edits-syntax) [2](a.md) [3](b.md) [4](a.md#undo)")
    assert sorted(docs.broken_links(tmp_path / "a.md")) == ["a.md#undo", "b.md"]
