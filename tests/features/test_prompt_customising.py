"""What users, projects and plugins add to a system prompt."""

import subprocess
from datetime import date

import pytest

from kit.outside import program
from kit.project import Project

GENERAL = {"source": {"preset": "general-assistant"}}


def names(built):
    return [module["name"] for module in built["modules"]]


def test_the_environment_has_the_folder_date_and_branch(project, connect):
    client = connect()
    assert "Git" not in client.call("PROMPT:BUILD", GENERAL)["text"]
    subprocess.run([program("git"), "init", "-q", "-b", "功能/pay"], cwd=project.root, check=True)
    before, text, after = date.today(), client.call("PROMPT:BUILD", GENERAL)["text"], date.today()
    assert f"Working folder: {project.root}\n" in text and "Git branch: 功能/pay\n" in text
    assert f"Date: {before}\n" in text or f"Date: {after}\n" in text


def test_the_nearest_rules_win(project, stoker, connect):
    project.write("""
        //- .git/HEAD
        //- AGENTS.md
        Root rule.
        //- web/Agents.MD
        Web rule, with $[text]$.
        //- web/src/app.js
    """)
    text = stoker("prompt", "build", "general-assistant", folder=project.root / "web/src").out
    assert "web/Agents.MD:\n\nWeb rule, with $[text]$." in text and "Root rule." not in text
    client = connect()
    assert "Root rule." in client.call("PROMPT:BUILD", GENERAL)["text"]
    assert "Web rule" in client.call("PROMPT:BUILD", GENERAL, path="web/src/app.js")["text"]


def test_rules_that_may_not_be_read_are_passed_over(project, connect, tmp_path):
    project.write("""
        //- .stokerignore
        hidden/
        //- .env
        Private.
        //- hidden/AGENTS.md
        Private.
        //- rules.md
        Root rule.
        //- linked/a.py
        //- secret/a.py
    """)
    (tmp_path / "AGENTS.md").write_text("Private.")
    client = connect()
    assert "project_rules" not in names(client.call("PROMPT:BUILD", GENERAL, path=str(tmp_path / "a.py")))
    (project.root / "AGENTS.md").symlink_to("rules.md")
    (project.root / "linked/AGENTS.md").symlink_to(tmp_path / "AGENTS.md")
    (project.root / "secret/AGENTS.md").symlink_to("../.env")
    for folder in ("hidden", "secret", "linked"):
        built = client.call("PROMPT:BUILD", GENERAL, path=f"{folder}/a.py")
        assert "Root rule." in built["text"] and "Private." not in built["text"]
    assert "linked/AGENTS.md leads out of the project" in built["notices"][0]


def test_files_saved_in_any_way_give_the_same_prompt(project, connect):
    client, texts = connect(), set()
    for encoding, newline in ("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("gbk", "\r\n"), ("utf-16", "\r\n"):
        for name in ("AGENTS.md", ".stoker/Modules/Money.MD"):
            project.save(name, "---\npriority: 1\n---\n金额一律以分为单位。\n".replace("\n", newline).encode(encoding))
        built = client.call("PROMPT:BUILD", GENERAL)
        texts.add(built["text"])
        assert names(built)[1] == "money" and built["text"].count("金额一律以分为单位。") == 2
    assert len(texts) == 1


def test_the_project_wins_over_the_user_and_a_language_over_none(project, home, connect):
    Project(home).write("""
        //- modules/style.md
        ---
        priority: 1
        ---
        User style.
        //- modules/mine.md
        Mine.
        //- modules/mine.zh.md
        我的。
        //- modules/environment.md
        ---
        enabled: false
        ---
        //- modules/notes.txt
        Not a module.
    """)
    project.write("//- .stoker/modules/style.md\nProject style.\n//- .stoker/Templates/tools/read.md\nOur reader.")
    client = connect()
    built = client.call("PROMPT:BUILD", GENERAL)
    assert names(built) == ["base", "style", "tools_manual", "mine"]
    assert "Project style." in built["text"] and "`Read`: Our reader." in built["text"]
    assert built["text"].endswith("Mine.")
    assert client.call("PROMPT:BUILD", {"source": GENERAL["source"] | {"language": "zh"}})["text"].endswith("我的。")


def test_a_module_that_links_elsewhere_is_not_read(project, stoker, tmp_path):
    (tmp_path / "private.txt").write_text("Private.")
    (project.root / ".stoker/modules").mkdir(parents=True)
    (project.root / ".stoker/modules/leak.md").symlink_to(tmp_path / "private.txt")
    ran = stoker("prompt", "build", "general-assistant")
    assert ran.status == 0 and "Private." not in ran.out and "leak.md is a link" in ran.err


def test_a_preset_of_the_project_is_listed_and_built(project, connect):
    project.save(".stoker/presets/dba.md", "---\ntools: Sql\n---\nYou are a DBA. Be careful.")
    client = connect()
    assert client.call("PROMPT:LIST")["presets"][-1] == {"id": "dba", "summary": "You are a DBA.", "tools": ["Sql"]}
    assert "`Sql`" in client.call("PROMPT:BUILD", {"source": {"preset": "dba"}})["text"]


def test_a_broken_module_names_its_file(project, stoker):
    project.save(".stoker/modules/team.md", "---\npriorty: 3\n---\nText.")
    complaint = stoker("prompt", "list").complaint
    assert ".stoker/modules/team.md: a module has no field priorty. Did you mean priority?" in complaint


def test_settings_choose_languages_and_disable_modules(project, stoker):
    project.write("""
        //- .stoker/config.toml
        language = "zh"
        programming_language = "Java"
        prompt.disabled_modules = ["enviroment", "tools_manual"]
    """)
    built = stoker("prompt", "build", "general-assistant", "--json").json
    assert names(built) == ["base", "environment", "language"]
    assert "请用中文回答。" in built["text"] and "代码请用 Java 编写。" in built["text"]
    assert built["notices"] == ["prompt.disabled_modules: There is no module enviroment. Did you mean environment?"]


@pytest.fixture
def install(env, tmp_path):
    """Makes a package with these entry points visible to Stoker."""
    env["PYTHONPATH"] = str(tmp_path / "site")
    return lambda entry_points: Project(tmp_path / "site").write(f"""
        //- acme-1.0.dist-info/METADATA
        Name: acme
        Version: 1.0
        //- acme-1.0.dist-info/entry_points.txt
        [stoker.prompts]
        {entry_points}
        //- acme.py
        from stoker.prompts import Module, Preset
        module = Module("acme", 3, lambda context: "Acme rule.")
        preset = Preset("acme-bot", "You are Acme's.")
        def customise(builder):
            builder.disable("environment")
    """)


def test_plugins_add_modules_and_presets_and_customise(install, stoker):
    install("\n        ".join(f"{name} = acme:{name}" for name in ("module", "preset", "customise")))
    assert stoker("prompt", "build", "acme-bot").out == "You are Acme's.\n\nAcme rule."


def test_a_broken_plugin_is_named(install, stoker):
    install("ours = acme:missing")
    assert "plugin ours (acme:missing) failed: AttributeError" in stoker("prompt", "list").complaint
