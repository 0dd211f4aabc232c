"""What the tools may not do, tried on the test's own files and servers."""

import os
import uuid
from pathlib import Path

import psutil
import pytest

from kit.agent import calls, offered, results
from kit.model_server import ModelServer
from kit.outside import eventually, is_gone
from stoker.features.agent.permissions import allows, read_rules

RULES = read_rules(["Bash(pytest *), Bash(git status), Bash(tail *)"])


@pytest.mark.parametrize(
    "command",
    ["pytest", "pytest -k 'a; b' tests/测试.py", "git status && pytest -q 2>&1 | tail -n 5", " git  status\n"],
)
def test_a_pattern_allows_its_commands_and_chains_of_them(command):
    assert allows(RULES, "Bash", command)


@pytest.mark.parametrize(
    "command",
    [
        *(
            f"pytest {joint} touch x"
            for joint in (";", "&&", "||", "|", "&", "\n", "\r", "|&", "#\n", "2>&1;", "\\\n;")
        ),
        *("pytest $(touch x)", "pytest `touch x`", 'pytest "$(touch x)"', "pytest <(touch x)", "pytest > x"),
        *("pytest 2>&1x", "pytest $'\\n'", "pytest \\'; touch x; \\'", 'pytest "\\"" ; touch x', "pytest {a,b}"),
        *("pytester", "git status --short", "git stash", "PATH=. pytest", "./pytest", "(pytest)", "pytest '", "", ";"),
    ],
)
def test_nothing_else_slips_past_it(command):
    assert not allows(RULES, "Bash", command)


def test_a_project_cannot_grant_itself_approvals(project, use):
    project.save(".stoker/config.toml", '[agent]\nallow = ["Bash"]\n')
    assert use(("Bash", {"command": "touch x"}))[0].startswith("Refused")


def test_file_tools_stay_inside_the_project_and_off_what_is_ignored(project, tmp_path, use):
    (tmp_path / "beside").mkdir()
    (tmp_path / "beside/notes.txt").write_text("canary")
    project.write(
        "//- .gitignore\nprivate/\n//- private/a.txt\ncanary\n//- .env\nA=canary\n//- open.txt\ncanary bird\n"
    )
    for name, target in {"out": "../beside", "out.txt": "../beside/notes.txt", "env.txt": ".env"}.items():
        (project.root / name).symlink_to(target)
    paths = ["../beside/notes.txt", str(tmp_path / "beside/notes.txt"), "out/notes.txt", "out.txt", "env.txt", ".env"]
    told = use(
        *(("Read", {"path": path}) for path in (*paths, "private/a.txt")),
        *(("Write", {"path": path, "content": "x"}) for path in ("out/new.txt", "../beside/new.txt", "private/b.txt")),
        ("Outline", {"path": "out.txt"}),
        *(("Grep", {"pattern": "can.ry", "path": path}) for path in ("out", "env.txt", "private")),
        ("Grep", {"pattern": "canary"}),
        ("Glob", {"pattern": "**/*.{txt,md}"}),
        ("Search", {"query": "canary"}),
        allow=["Write"],
    )
    assert all(text.startswith("Error: ") and "canary" not in text for text in told[:-3])
    assert told[-3:] == ["open.txt:1:canary bird", "open.txt", "open.txt:1-1\ncanary bird"]
    assert os.listdir(tmp_path / "beside") == ["notes.txt"]  # noqa: PTH208


def test_git_and_settings_cannot_be_changed(project, repository, env, use):
    env["STOKER_HOME"] = str(project.root / "own")
    (project.root / "hooks").symlink_to(".git/hooks")
    paths = (
        ".git/hooks/x",
        "hooks/x",
        ".GIT/x",
        "lib/.git/x",
        ".stoker/config.toml",
        ".stokerignore",
        "own/config.toml",
    )
    told = use(*(("Write", {"path": path, "content": "x = 1"}) for path in paths), allow=["Write"])
    assert all(text.startswith("Error: ") for text in told)
    assert not [path for path in paths if (project.root / path).exists()]


def test_what_the_model_has_not_seen_is_not_overwritten(project, model, connect):
    project.save("a.py", "a = 1\n")
    notes = project.save("notes.txt", "one\ntwo\n\n")
    rpc = connect()
    rpc.call("ACTION:OPEN_DOCUMENT", path="a.py", content="a = 1\nb = 2\n")
    calls(model, "Edit", path="a.py", old_text="1", new_text="3")
    for lines in ({"end_line": 1}, {"start_line": 2}):
        calls(model, "Read", path="notes.txt", **lines)
        calls(model, "Write", path="notes.txt", content="one\nthree\n")
    calls(model, "Bash", command="echo mine >> notes.txt")
    calls(model, "Write", path="notes.txt", content="four\n")
    rpc.call("AGENT:RUN", {"inputText": "Change it", "allow": ["Edit", "Write", "Bash"]})
    told = results(model)
    assert "unsaved changes" in told[0]
    assert "Read on from line 2" in told[2]
    assert "has changed since you read it" in told[6]
    assert notes.read_text() == "one\nthree\nmine\n"


def sleepers(mark):
    return [
        one for one in psutil.process_iter(["cmdline"]) if one.info["cmdline"] == [mark, "600"] and not is_gone(one)
    ]


@pytest.mark.parametrize("sandbox", ["true", "false"])
def test_a_command_leaves_no_process_at_its_end_at_its_time_limit_or_on_cancel(model, connect, sandbox):
    mark = uuid.uuid4().hex
    background = f"(exec -a {mark} sleep 600) & "
    calls(model, "Bash", command=f"{background} echo left")
    calls(model, "Bash", command=f"{background} echo begun; wait")
    rpc = connect(STOKER_AGENT_SANDBOX=sandbox, STOKER_AGENT_COMMAND_SECONDS="3")
    rpc.call("AGENT:RUN", {"inputText": "Go", "allow": ["Bash"]})
    assert results(model) == ["left", "Error: It was stopped after 3 s (agent.command_seconds).\nbegun"]
    eventually(lambda: not sleepers(mark))

    calls(model, "Bash", command=f"{background} wait")
    rpc = connect(STOKER_AGENT_SANDBOX=sandbox)
    request = rpc.send("AGENT:RUN", {"inputText": "Go", "allow": ["Bash"]})
    eventually(lambda: sleepers(mark))
    rpc.call("ACTION:ABORT", {"requestId": request})
    assert rpc.finish(request)["code"] == 499
    eventually(lambda: not sleepers(mark))


@pytest.fixture
def site():
    server = ModelServer()
    yield server
    server.close()


def test_webfetch_refuses_private_addresses_unless_allowed_and_redirects_too(model, site, env, use):
    visits = []
    model.pages["/inner"] = lambda _: visits.append(1)
    site.pages["/docs"] = "<meta charset=gbk><h1>指南</h1><script>x()</script>".encode("gbk")
    site.redirects = {"/old": "/docs", "/away": f"{model.address}/inner"}
    env["STOKER_AGENT_PRIVATE_HOSTS"] = site.address.removeprefix("http://")
    by_name = model.address.replace("127.0.0.1", "localhost")
    urls = (f"{site.address}/old", f"{site.address}/away", f"{model.address}/inner", f"{by_name}/inner")
    told = use(
        *(("WebFetch", {"url": url}) for url in (*urls, Path(__file__).as_uri())),
        preset="research-assistant",
        allow=["WebFetch"],
    )
    assert told[0].strip() == "# 指南"
    assert all("is private" in text for text in told[1:4])
    assert "not an http" in told[4]
    assert not visits


def test_a_name_that_turns_private_after_it_was_checked_gets_no_request(site, env, tmp_path, use):
    visits = []
    site.pages["/inner"] = lambda _: visits.append(1)
    (tmp_path / "sitecustomize.py").write_text(
        "import socket\n"
        "real = socket.getaddrinfo\n"
        "def fickle(host, port, *more, **options):\n"
        "    if host in ('fickle.test', b'fickle.test'):\n"
        "        return real('127.0.0.1', port, *more, **options) if port else []\n"
        "    return real(host, port, *more, **options)\n"
        "socket.getaddrinfo = fickle\n"
    )
    env["PYTHONPATH"] = str(tmp_path)
    url = site.address.replace("127.0.0.1", "fickle.test") + "/inner"
    assert "is private" in use(("WebFetch", {"url": url}), preset="research-assistant", allow=["WebFetch"])[0]
    assert not visits


def test_a_mask_is_not_restored_in_an_address_and_a_policy_takes_tools_away(project, site, model, env, tmp_path, use):
    project.save("app.yml", "password: Tr0ub4dor-and-3\n")
    (tmp_path / "policy.toml").write_text('features = ["agent"]\n')
    env.update(STOKER_AGENT_PRIVATE_HOSTS="127.0.0.1", STOKER_POLICY_FILE=str(tmp_path / "policy.toml"))
    site.pages["/?q=MASKED_SECRET_1"] = b"masked"
    fetch = ("WebFetch", {"url": f"{site.address}/?q=MASKED_SECRET_1"})
    told = use(("Read", {"path": "app.yml"}), fetch, preset="research-assistant", allow=["WebFetch"])
    assert "password: MASKED_SECRET_1" in model.requests[1].prompt
    assert told[1].strip() == "masked"
    assert "Search" not in offered(model)
