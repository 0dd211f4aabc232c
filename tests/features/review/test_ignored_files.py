"""Neither a review nor a commit message sends what the ignore policy hides."""

import subprocess

import pytest

from kit.git import commit_all

PRIVATE = "".join(f"canary_{number} = total({number})\n" for number in range(20))


@pytest.fixture
def sent(stoker, model, repository, project):
    """All that reaches the model from the staged change: as it is, as a diff, and once it is a past commit."""
    model.otherwise = "[]"

    def run():
        project.save("open.py", "def total(price, tax): ...\n")
        repository("add", "--all")
        for arguments in (["review", "--staged"], ["review", "--working-tree"], ["commit"]):
            stoker(*arguments)
        for options in ([], ["--find-copies-harder"], ["--no-prefix"], ["--src-prefix=x/1/", "--dst-prefix=y/2/"]):
            stoker("review", stdin=repository("diff", "--staged", *options).encode())
        commit_all(project.root)
        stoker("review", "HEAD")
        assert sum("price, tax" in one.prompt for one in model.requests) == 8
        return "\n".join(one.prompt for one in model.requests)

    project.save("open.py", "def total(price): ...\n")
    return run


def test_changed_deleted_renamed_and_copied(project, repository, sent):
    project.save(".stokerignore", "/private/\n")
    for name in ("changed", "deleted", "renamed", "copied"):
        project.save(f"private/canary_{name}.py", PRIVATE.replace("total", f"{name} + total"))
    project.save("moved_in.py", PRIVATE)
    commit_all(project.root)
    project.save("private/canary_changed.py", "canary = total(1)\n")
    repository("rm", "-q", "private/canary_deleted.py")
    repository("mv", "private/canary_renamed.py", "renamed.py")
    repository("mv", "moved_in.py", "private/canary_moved.py")
    for name in ("renamed.py", "private/canary_moved.py"):
        project.save(name, (project.root / name).read_text() + "more = 1\n")
    assert "canary" not in sent()


@pytest.mark.parametrize(("rules", "pattern"), [(".stokerignore", "private/"), ("private/.stokerignore", "*")])
def test_a_file_that_is_deleted_along_with_its_rule(project, repository, sent, rules, pattern):
    project.save(rules, f"{pattern}\n")
    project.save("private/a.py", PRIVATE)
    commit_all(project.root)
    repository("rm", "-q", "private/a.py", rules)
    assert "canary" not in sent()


def test_a_past_commit_whose_file_and_rule_have_gone_since(review, project, repository):
    project.write(f"//- .stokerignore\nprivate.py\n//- private.py\n{PRIVATE}//- open.py\nx = 1\n")
    commit_all(project.root)
    repository("rm", "-q", "private.py", ".stokerignore")
    commit_all(project.root)
    result = review("HEAD~")
    assert ("canary" in result["sent"], result["reviewed"]) == (False, [".stokerignore", "open.py"])


@pytest.mark.parametrize(
    ("folder", "old", "new"),
    [
        (".", ".env", ".env.example"),
        (".", "conf/keys.txt", "open.txt"),
        ("conf", "../open.txt", "keys.txt"),
        ("conf", "keys.txt", "../open.txt"),
    ],
)
def test_either_side_of_a_diff_from_any_folder(review, project, folder, old, new):
    project.write("//- .stokerignore\n/conf/keys.txt\n//- .env\ncanary\n//- conf/keys.txt\ncanary\n")
    project.write("//- .env.example\nx\n//- open.txt\nx\n")
    diff = subprocess.run(["diff", "-u", old, new], cwd=project.root / folder, capture_output=True).stdout
    result = review(stdin=diff, folder=project.root / folder)
    assert (result["sent"], result["skipped"][0]["reason"][:10]) == ("", "ignored by")


def test_a_diffs_prefix_is_not_taken_for_an_ignored_folder(review, project, repository):
    project.write("//- .gitignore\n/*\n!/src\n//- src/a.py\nx = 1\n")
    repository("add", "src")
    diff = repository("diff", "--staged").encode()
    (project.root / "src/a.py").unlink()
    assert review(stdin=diff)["reviewed"] == ["src/a.py"]
