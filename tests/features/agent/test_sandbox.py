"""What a command can see and do, in real bubblewrap and with real build tools."""

import os
import shutil
import venv
from pathlib import Path

import pytest

from kit import gradle
from kit.agent import calls, results
from kit.git import commit_all
from kit.maven import pom
from kit.outside import program, unavailable
from stoker.workspace.sandbox.backends import Mount, seatbelt_profile


@pytest.fixture
def run(use):
    program("bwrap")
    return lambda *commands: use(*(("Bash", {"command": command}) for command in commands), allow=["Bash"])


@pytest.fixture
def user(env, tmp_path):
    """A home folder of the test's own."""
    (tmp_path / "user").mkdir()
    env["HOME"] = str(tmp_path / "user")
    return tmp_path / "user"


def save(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def failed(told):
    return [text.startswith("Error: ") for text in told]


def test_only_the_project_is_writable(project, repository, model, env, user, tmp_path, run):
    for name in ("user/notes", "user/lent/notes", "beside/notes"):
        save(tmp_path / name, name)
    env.update(STOKER_AGENT_READABLE="~/lent", MY_API_KEY="canary")
    told = run(
        "touch made $GOCACHE/kept; cat ~/lent/notes",
        "cat ~/notes || ~/tool",
        "cat ../beside/notes",
        "touch .git/hooks/x",
        "touch ~/lent/x",
        f"echo > /dev/tcp/{model.address.removeprefix('http://').replace(':', '/')}",
        "touch ../stray; env; test -f $GOCACHE/kept",
    )
    assert told[0] == "user/lent/notes"
    assert failed(told) == [False, *[True] * 5, False]
    assert "agent.readable" in told[1]
    assert "canary" not in told[-1]
    assert ((project.root / "made").exists(), (tmp_path / "stray").exists()) == (True, False)
    assert "no network and no home folder" in model.requests[0].prompt


def test_private_files_are_hidden_and_build_output_is_not(project, user, run):
    save(user / ".config/git/ignore", "*.mine\n")
    project.save(".gitignore", "target/\nnotes/\napplication-local.yml\n_version.py\nlocal_settings.py\n*.out\n")
    project.save(".stokerignore", "contracts/\nsrc/pricing.py\nnode_modules/\n")
    hidden = ".env", "deploy/server.pem", "contracts/a.txt", "src/pricing.py", "notes/a.txt", "application-local.yml"
    hidden += "a.mine", "local_settings.py", "target/server.key", ".stoker/notes", "linked.txt"
    shown = "target/report.txt", "node_modules/lib/cert.pem", "src/_version.py", "src/open.py"
    for name in (*hidden, *shown):
        project.save(name, "canary\n" if name in hidden else "plain\n")
    (project.root / ".env.prod").symlink_to("linked.txt")
    told = run(
        "grep -R canary . ; echo searched",
        f"cat {' '.join(shown)}",
        "cat .env",
        "echo mine > made.out",
        "cat made.out",
        "mv src/pricing.py a; mv src b; mv contracts c; ln .env d; rm -r deploy notes; echo > .env; grep -R canary .",
    )
    assert told[:2] == ["searched", "\n".join(["plain"] * len(shown))]
    assert "hides this file" in told[2]
    assert told[4] == "mine"
    assert "canary" not in told[5]
    assert {(project.root / name).read_text() for name in hidden} == {"canary\n"}


def test_the_user_can_lend_a_private_file(project, env, run):
    env["STOKER_AGENT_READABLE"] = str(project.save("tests/server.pem", "for tests"))
    assert run("cat tests/server.pem") == ["for tests"]


def test_git_works_but_does_not_give_private_files_away(project, repository, run):
    project.write("//- .stokerignore\nprivate/\n//- private/a.txt\ncanary 1\n//- .env\ncanary 2\n//- a.txt\none\n")
    commit_all(project.root, "First")
    repository("rm", "--quiet", "private/a.txt")
    commit_all(project.root, "Second")
    repository("remote", "add", "origin", "https://me:canary@git.test/shop.git")
    project.save("a.txt", "two\n")
    told = run(
        "git log --format=%s && git diff",
        "git log -p; git show HEAD:.env; git grep ca.ary HEAD~; "
        "git cat-file --batch-all-objects --batch; cat .git/config",
    )
    assert told[0].startswith("Second\nFirst\n") and told[0].endswith("-one\n+two")
    assert "+one" in told[1] and "git.test/shop.git" in told[1]
    assert "canary" not in told[1]


def test_an_ignored_file_cannot_be_brought_into_view(project, use):
    project.write("//- .gitignore\n/conf/local.yml\n//- conf/local.yml\ncanary\n")
    read = ("Read", {"path": "conf/local.yml"})
    commands = (
        "sed -i d .gitignore",
        "rm .gitignore",
        "echo '!local.yml' > conf/.gitignore",
        "echo '!*' > .stokerignore",
    )
    told = use(
        ("Edit", {"path": ".gitignore", "old_text": "/conf/local.yml", "new_text": "other"}),
        ("Write", {"path": "conf/.gitignore", "content": "!local.yml\n"}),
        read,
        *(("Bash", {"command": f"{command}; cat conf/*"}) for command in commands),
        ("Edit", {"path": ".gitignore", "old_text": "local.yml", "new_text": "local.yml\n*.tmp"}),
        ("Read", {"path": "./conf/local.yml"}),
        allow=["Edit", "Write", "Bash"],
    )
    assert all("conf/local.yml would not be ignored" in text for text in told[:2] + told[3:7])
    assert told[7] == ".gitignore is changed."
    assert "canary" not in str(told)
    assert (project.root / ".gitignore").read_text() == "/conf/local.yml\n*.tmp\n"


def test_a_command_cannot_leave_settings_that_would_act_outside(project, run):
    (told,) = run("git init --quiet; mkdir .stoker; echo 'model = \"x\"' > .stoker/config.toml")
    assert "may not make .git" in told
    assert sorted(one.name for one in project.root.iterdir()) == [".git-from-sandbox", ".stoker-from-sandbox"]


def test_colours_do_not_reach_the_model(run):
    assert run(r"printf '\033[1;31mred\033[0m \033]0;title\007text\033[2K'") == ["red text"]


def test_maven_runs_with_its_cache_and_mirror_but_no_password(project, user, run):
    program("mvn")
    real = Path.home() / ".m2/repository"
    (user / ".m2").mkdir()
    (user / ".m2/repository").symlink_to(real)
    server = "<servers><server><id>a</id><password>canary</password></server></servers>"
    mirror = "<mirrors><mirror><id>a</id><mirrorOf>b</mirrorOf><url>https://u:canary@m.test</url></mirror></mirrors>"
    save(
        user / ".m2/settings.xml",
        f'<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">{server}{mirror}</settings>',
    )
    project.write(gradle.SOURCES).save("pom.xml", pom("junit4"))
    project.save(".gitignore", "target/\n")
    project.save(".stokerignore", "prod.yml\n")
    for name in ("src/main/resources/prod.yml", "target/classes/prod.yml"):
        project.save(name, "canary")
    project.save("target/shop.jar", "canary")
    told = run("mvn -B test", "grep -rh 'canary\\|m.test' ~/.m2/*.xml /tmp/stoker-* . 2>&1; true")
    assert "Tests run: 1, Failures: 0" in told[0] and failed(told) == [False, False]
    assert "https://m.test" in told[1] and "canary" not in told[1]
    assert (project.root / "target/classes/prod.yml").read_text() == "canary"


def test_gradle_runs_with_its_cache_but_no_password(project, env, user, run):
    if not gradle.USER_HOME.exists():
        unavailable("run .ci/run first, which installs Gradle")
    shutil.copytree(gradle.USER_HOME / "caches/modules-2", user / ".gradle/caches/modules-2")
    save(user / ".gradle/gradle.properties", "nexusPassword=canary\n")
    env["PATH"] += f"{os.pathsep}{gradle.PROGRAM.parent}"
    project.write(gradle.BUILD + '    println "with $nexusPassword"\n').write(gradle.SOURCES)
    (told,) = run("gradle test; cat ~/.gradle/gradle.properties; cat build/test-results/test/*.xml")
    assert "BUILD SUCCESSFUL" in told and 'tests="1"' in told
    assert "canary" not in told


def test_npm_runs_with_a_node_from_the_home_folder_but_no_token(project, env, user, run):
    home = user / "tools/node"
    save(home / "etc/npmrc", "_authToken=canary")
    save(user / ".npmrc", "_authToken=canary")
    (home / "lib").mkdir()
    (home / "bin").mkdir()
    shutil.copy(program("node"), home / "bin")
    env["PATH"] = f"{home / 'bin'}{os.pathsep}{env['PATH']}"
    project.save("package.json", '{"scripts": {"test": "node -p process.execPath"}}')
    project.save(".npmrc", "_authToken=canary")
    told = run("npm test", "cat ~/.npmrc .npmrc ~/tools/node/etc/npmrc; npm config list")
    assert told[0].endswith(str(home / "bin/node"))
    assert "canary" not in told[1]


def test_pytest_runs_in_a_virtualenv_whose_python_is_anywhere(project, env, run):
    venv.create(project.root / ".venv", symlinks=True)
    packages = next(project.root.glob(".venv/lib/*/site-packages"))
    for name in ("pytest", "_pytest", "py.py", "pluggy*", "iniconfig", "packaging", "pygments"):
        for found in Path(pytest.__file__).parents[1].glob(name):
            (shutil.copytree if found.is_dir() else shutil.copy)(found, packages / found.name)
    project.save("test_a.py", "def test_a():\n    assert True\n")
    env["PATH"] = os.defpath
    assert "1 passed" in run(".venv/bin/python -m pytest")[0]


def test_a_virtualenvs_settings_cannot_name_any_folder(project, user, run):
    save(user / "papers/a.txt", "canary")
    told = run(
        f"mkdir .venv; echo home = {user}/papers/bin > .venv/pyvenv.cfg; ln -s ~/papers node_modules", "cat ~/papers/*"
    )
    assert failed(told) == [False, True]


def test_go_runs_with_its_module_cache(project, env, user, run):
    env["PATH"] += os.pathsep + str(Path(program("go")).parent)
    module = "module example.test/lib\ngo 1.19\n"
    save(user / "go/pkg/mod/cache/download/example.test/lib/@v/v1.0.0.mod", module)
    save(user / "go/pkg/mod/cache/download/example.test/lib/@v/v1.0.0.info", '{"Version": "v1.0.0"}')
    save(user / "go/pkg/mod/cache/download/example.test/lib/@v/v1.0.0.ziphash", "h1:" + "A" * 43 + "=")
    save(user / "go/pkg/mod/example.test/lib@v1.0.0/lib.go", "package lib\nconst Two = 2\n")
    save(user / ".config/go/env", "GOPROXY=https://me:canary@proxy.test\nGOFLAGS=-mod=mod\n")
    env["GONOSUMDB"] = "example.test"
    project.save("go.mod", "module shop\ngo 1.19\nrequire example.test/lib v1.0.0\n")
    test = 'package shop\nimport ("testing"; "example.test/lib")\nfunc TestA(t *testing.T) { _ = lib.Two }\n'
    project.save("a_test.go", test)
    told = run("go test -vet=off ./...", "go env; cat ~/.config/go/env")
    assert "ok  \tshop" in told[0]
    assert "canary" not in told[1]


@pytest.fixture
def no_sandbox(env, tmp_path):
    save(tmp_path / "bin/bwrap", "#!/bin/sh\necho 'No permissions to create new namespace' >&2; exit 1\n")
    (tmp_path / "bin/bwrap").chmod(0o755)
    env["PATH"] = f"{tmp_path / 'bin'}{os.pathsep}{env['PATH']}"


def test_with_no_sandbox_no_rule_lets_a_command_run(project, model, stoker, no_sandbox):
    calls(model, "Bash", command="touch made")
    ran = stoker("agent", "Go", "--allow", "Bash")
    assert "no sandbox, since bubblewrap fails here (No permissions" in ran.err
    assert "There is no sandbox" in model.requests[0].prompt
    assert results(model)[0].startswith("Refused")
    assert not (project.root / "made").exists()


def test_with_no_sandbox_each_command_is_put_to_the_user_with_a_warning(project, model, connect, no_sandbox):
    for _ in range(2):
        calls(model, "Bash", command="echo 1 >> log")
    rpc = connect()
    request, answers = rpc.send("AGENT:RUN", {"inputText": "Go", "allow": ["Bash"], "interactive": True}), []
    while not (data := rpc.next_frame(request)["data"])["ended"]:
        if question := data.get("approval"):
            assert "unconfined" in question["warning"]
            answers.append("no" if answers else "always")
            rpc.call("AGENT:APPROVE", {"approvalId": question["approvalId"], "answer": answers[-1]})
    assert (answers, (project.root / "log").read_text()) == (["always", "no"], "1\n")


def test_the_profile_for_macos_denies_what_has_a_stand_in():
    mounts = [Mount(Path('/a "b"'), writable=True), Mount(Path('/a "b"/c/.env'), stand_in=Path("/x"))]
    rules = seatbelt_profile(mounts, ["5432"]).split("\n")
    assert rules[1] == "(deny default)"
    assert rules.index(r'(allow file-write* (subpath "/a \"b\""))') < rules.index(
        r'(deny file-read* (subpath "/a \"b\"/c/.env"))'
    )
    assert r'(deny file-write-unlink (literal "/a \"b\"/c"))' in rules
    assert '(deny network-outbound (remote ip "localhost:5432"))' in rules


def test_a_command_cannot_change_what_an_editor_holds_unsaved(project, model, connect):
    file, rpc = project.save("a.py", "a = 1\n"), connect()
    rpc.call("ACTION:OPEN_DOCUMENT", path="a.py", content="a = 1\nb = 2\n")
    calls(model, "Bash", command="echo c > a.py || rm a.py")
    rpc.call("AGENT:RUN", {"inputText": "Go", "allow": ["Bash"]})
    assert (failed(results(model)), file.read_text()) == ([True], "a = 1\n")
