import json
import socket

import pytest

CALL = {"index": 0, "id": "c", "function": {"name": "read_file", "arguments": '{"path": "notes.txt"}'}}


def checks_of(ran):
    checks = json.loads(ran.out)["checks"]
    assert all(check["remedy"] for check in checks if check["state"] in ("failed", "warning")), checks
    assert ran.status == any(check["state"] == "failed" for check in checks)
    return {check["name"]: check for check in reversed(checks)}


def named(checks, state):
    return {name for name, check in checks.items() if check["state"] == state}


@pytest.fixture
def refusing():
    """An address of our own at which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def test_a_sound_installation(stoker, project, model, env, daemon):
    project.save("shop.py", "price = 1\n")
    env.update(STOKER_FIM_FORMAT="qwen", STOKER_CONTEXT_WINDOW="32768")
    model.says("1,", " 2,", " 3,", " 4")
    model.says({"choices": [{"delta": {"tool_calls": [CALL]}}]}, finish="tool_calls")
    model.otherwise = " a + b"
    checks = checks_of(stoker("doctor", "--json"))
    assert named(checks, "failed") | named(checks, "warning") <= {"sandbox"}
    assert named(checks, "ok") >= {"chat", "window", "speed", "tools", "completion", "grammars", "daemon", "databases"}
    assert checks["index"]["detail"].startswith("1 files")
    assert "price" not in str([request.body for request in model.requests])


def test_a_model_that_can_do_less(stoker, model, env):
    env["STOKER_AGENT_SANDBOX"] = "false"
    checks = checks_of(stoker("doctor", "--json"))
    assert named(checks, "warning") == {"window", "tools", "completion", "sandbox"}
    assert checks["window"]["remedy"] == "Set context_window."


def test_each_fault_of_the_network_is_named_with_its_remedy(stoker, project, env, refusing):
    env.update(
        STOKER_BASE_URL="http://models.example/v1",
        STOKER_MODEL="coder",
        STOKER_NETWORK_PROXY=f"http://me:hidden@{refusing}",
        STOKER_LOGIN_ISSUER="https://login.example",
        STOKER_USAGE_COLLECTOR_URL=f"http://{refusing}",
    )
    ran = stoker("doctor", "--json")
    checks = checks_of(ran)
    assert named(checks, "failed") == {"proxy", "sign-in", "collector", "chat", "completion"}
    assert "stoker login" in checks["sign-in"]["remedy"]
    assert "hidden" not in ran.out


def test_a_wrong_certificate_file_and_no_download(stoker, project, env, tmp_path):
    env["STOKER_NETWORK_CA_FILE"] = str(project.save("ca.pem", "not a certificate"))
    checks = checks_of(stoker("doctor", "--json"))
    assert checks["certificates"]["remedy"] == "Correct network.ca_file."
    assert "stoker models pull" in checks["chat"]["remedy"]
    assert not list(tmp_path.glob("cache/**/*.gguf*"))


def test_broken_settings_are_a_finding_and_not_the_end(stoker, home):
    (home / "config.toml").write_text("model = \n")
    ran = stoker("doctor", "--quick")
    assert ran.status == 1
    assert ran.out.startswith(f"failed   settings      {home / 'config.toml'} is not valid TOML")
    assert "ok       grammars" in ran.out
