import subprocess

import pytest

from kit.outside import program
from stoker.workspace.ignore import IgnorePolicy

NAMES = [
    *("a.py", "a.log", "keep.log", "build/x.py", "src/build/x.py", "src/gen/x.py", "src/gen/keep.py", "src/a.tmp"),
    *("docs/a/b.md", "docs/keep.md", "out", "src/out/x.py", "with space/中文.py", "src/x.log/y.py", "#x", "src/#x"),
]


def seen(root):
    policy = IgnorePolicy(root)
    walked = sorted(path for path, status in policy.walk() if status)
    files = (path for path in root.rglob("*") if path.is_file() and not path.is_symlink())
    assert walked == sorted(path.relative_to(root).as_posix() for path in files if not policy.reason(path))
    return walked


@pytest.mark.parametrize(
    ("outer", "inner"),
    [
        ("*.log\n!keep.log\n/build\nout/\n\\#x\n", "gen/\n!gen/keep.py\n*.tmp\n"),
        ("docs/**\n!docs/keep.md\n**/gen/*\n!keep.py\n[\n", "!*.log\n/build/\n"),
        ("*\n!*/\n!*.py\n", "gen\n"),
        ("/*\n!/src\nwith space/\n", "*\n!a.tmp\n"),
    ],
)
def test_it_agrees_with_git(project, outer, inner):
    for name in NAMES:
        project.save(name, "")
    project.save(".gitignore", outer)
    project.save("src/.gitignore", inner)
    without_git = seen(project.root)
    subprocess.run([program("git"), "init", "-q"], cwd=project.root, check=True)
    listing = ["git", "ls-files", "-z", "--others", "--exclude-per-directory=.gitignore"]
    expected = sorted(subprocess.check_output(listing, cwd=project.root, encoding="utf-8").split("\0")[:-1])
    assert without_git == seen(project.root) == expected


def test_stokerignore_has_the_last_word_except_on_secrets(project):
    for name in ("gen.py", "private.py", ".env", "sub/.ENV.local", ".env.example", "tls/a.pem", "credentials/a.py"):
        project.save(name, "")
    project.save(".gitignore", "gen.py\n.*ignore\n")
    project.save(".StokerIgnore", "private.py\r\n!gen.py\r\n!.env\r\n.Stoker*\r\n".encode("utf-16"))
    assert seen(project.root) == [".env.example", "credentials/a.py", "gen.py"]


def test_a_link_is_judged_by_its_target_and_never_walked(project, tmp_path):
    project.save(".env", "KEY=1")
    (tmp_path / "outside.py").touch()
    for name, target in {"notes.txt": ".env", "loop": ".", "out.py": "../outside.py"}.items():
        (project.root / name).symlink_to(target)
    policy = IgnorePolicy(project.root)
    assert policy.reason(project.root / "notes.txt")
    assert list(policy.walk()) == []


def test_a_folder_of_a_repository_obeys_the_rules_above_it(project):
    for name in (".git/HEAD", "app/a.py", "app/a.log", "vendor/lib/a.log"):
        project.save(name, "")
    project.save(".gitignore", "*.log\nvendor/\n")
    assert seen(project.root / "app") == ["a.py"]
    assert seen(project.root / "vendor/lib") == ["a.log"]


def test_copies_of_secrets_and_installed_packages_are_left_alone(project):
    kept = [".env-example", ".environment", "env.py", "notes.bak"]
    copies = [".env~", "#.env#", ".env-local", ".env_prod", "prod.env.bak", "a.key.old", "terraform.tfstate.backup"]
    for name in (*kept, *copies, "_netrc", ".my.cnf", "a.p8", "venv/lib/site-packages/a.py"):
        project.save(name, "")
    assert seen(project.root) == kept


@pytest.mark.parametrize(
    "line", ["./src/café.py", "src\\café.py", ".\\src\\*.py", "  src/café.py", "src/  # private", "cafe\u0301.py"]
)
def test_a_slip_in_stokerignore_still_protects(project, line):
    for name in ("src/cafe\u0301.py", "a.py"):
        project.save(name, "")
    project.save(".stokerignore", f"{line}\n  # a.py\n")
    assert seen(project.root) == [".stokerignore", "a.py"]


@pytest.mark.parametrize("first", ["a.py\n", "a.py\r\n", "#" * 500 + "\na.py\n"])
def test_a_line_appended_by_powershell_costs_no_rule(project, first):
    for name in ("a.py", "b.py", "c.py"):
        project.save(name, "")
    project.save(".gitignore", first.encode() + "b.py\r\n".encode("utf-16-le"))
    assert seen(project.root) == [".gitignore", "c.py"]


def test_nothing_is_read_past_an_unreadable_stokerignore(stoker, project):
    project.save("a.py", "canary = 1\n")
    project.save(".stokerignore", b"a.py\n" + b"\1\2" * 50)
    for command in (("search", "canary"), ("ask", "?", "a.py", "--dry-run")):
        assert "cannot tell which files to leave alone" in stoker(*command).complaint


def test_a_chinese_pattern_holds_in_any_locale(project):
    project.save(".gitignore", "机密/\n")
    as_an_ascii_locale_lists_it = "机密".encode().decode("ascii", "surrogateescape")
    assert IgnorePolicy(project.root).reason(project.root / as_an_ascii_locale_lists_it / "a.py") == ".gitignore"


@pytest.mark.parametrize("is_configured", [False, True])
def test_gits_global_ignore_file_is_followed(project, repository, env, tmp_path, stoker, is_configured):
    project.write("//- plan.mine\ncanary\n//- open.txt\ncanary\n")
    (tmp_path / "user/.config/git").mkdir(parents=True)
    (tmp_path / "user" / ("ignored" if is_configured else ".config/git/ignore")).write_text("*.mine\n")
    (tmp_path / "user/.gitconfig").write_text("[core]\nexcludesFile = ~/ignored\n" if is_configured else "")
    env["HOME"] = str(tmp_path / "user")
    for name in ("GIT_CONFIG_GLOBAL", "XDG_CONFIG_HOME"):
        env.pop(name, None)
    assert [hit["path"] for hit in stoker("search", "canary", "--json").json["hits"]] == ["open.txt"]
    assert "git's global ignore file" in stoker("outline", "plan.mine").complaint
