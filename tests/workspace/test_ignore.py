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
