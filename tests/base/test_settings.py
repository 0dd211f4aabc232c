import pytest

from kit.model_server import ModelServer


def shown(stoker):
    return {row["key"]: (row["value"], row["origin"]) for row in stoker("config", "--json").json["settings"]}


def test_each_layer_beats_the_one_below_and_says_so(stoker, project, home, env):
    (home / "config.toml").write_text('language = "zh"\nmodel = "user"\ncontext_window = 1\n')
    project_file = project.save(".stoker/config.toml", 'model = "project"\ncontext_window = 2\n')
    env["STOKER_CONTEXT_WINDOW"] = "3"
    settings = shown(stoker)
    assert settings["language"] == ("zh", str(home / "config.toml"))
    assert settings["model"] == ("project", str(project_file))
    assert settings["context_window"] == (3, "STOKER_CONTEXT_WINDOW")
    assert settings["network.idle_seconds"] == (60, "default")


def test_the_flag_beats_the_environment(stoker, model):
    stoker("ask", "hi", "--model", "other")
    assert model.requests[0].body["model"] == "other"


def test_a_clone_cannot_choose_hosts_keys_or_model_files(stoker, project):
    project.save(".stoker/config.toml", 'base_url = "http://localhost:1"\n[chat]\napi_key = "k"\nmodel = "x.gguf"\n')
    settings = shown(stoker)
    assert {settings[key] for key in ("base_url", "chat.api_key", "chat.model")} == {("", "default")}
    assert stoker("config").err.count("is ignored in a project's file") == 3


def test_a_key_is_never_shown(stoker, env):
    env["STOKER_API_KEY"] = "sk-canary"
    assert "canary" not in stoker("config").out + stoker("config", "--json").out


def test_a_role_with_its_own_server_does_not_get_the_other_servers_key(stoker, project, home):
    chat, completion = ModelServer(), ModelServer()
    (home / "config.toml").write_text(
        f'base_url = "{chat.url}"\napi_key = "chat-key"\nmodel = "big"\n[completion]\nbase_url = "{completion.url}"\n'
    )
    project.save("a.py", "x = \n")
    stoker("ask", "hi")
    stoker("complete", "a.py:1:5")
    assert (chat.requests[0].body["model"], chat.requests[0].headers["authorization"]) == ("big", "Bearer chat-key")
    assert completion.requests[0].body["model"] == "scripted"
    assert "authorization" not in completion.requests[0].headers


def test_the_environments_server_is_enough_for_every_role(stoker, home, model):
    (home / "config.toml").write_text('[chat]\nbase_url = "http://localhost:1"\napi_key = "other"\nmodel = "other"\n')
    assert stoker("ask", "hi").out == "OK\n"
    assert "authorization" not in model.requests[0].headers


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_file_as_windows_saves_it(stoker, home, encoding):
    (home / "Config.TOML").write_bytes('# 设置\r\nLanguage = "ZH"\r\n'.encode(encoding))
    assert shown(stoker)["language"][0] == "zh"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("model = gpt\n", "is not valid TOML: Invalid value (at line 1, column 9)"),
        ('language = "fr"\n', "language cannot be 'fr'. Use one of: auto, en, zh."),
        ("[network]\nretries = -1\n", "network.retries cannot be -1."),
    ],
)
def test_a_broken_file_is_named(stoker, home, text, complaint):
    (home / "config.toml").write_text(text)
    line = stoker("ask", "hi").complaint
    assert complaint in line
    assert str(home / "config.toml") in line


def test_a_mistyped_setting_names_the_nearest(stoker, home):
    (home / "config.toml").write_text('baseurl = "x"\n')
    assert "there is no setting baseurl. Did you mean base_url?" in stoker("config").err


def test_saving_keeps_comments_and_line_ends(stoker, home):
    file = home / "config.toml"
    file.write_bytes(b"# mine\r\n[network]\r\nretries = 1 # few\r\n")
    stoker("config", "set", "network.retries", "3")
    stoker("config", "set", "language", "zh")
    assert "cannot be" in stoker("config", "set", "language", "xx").complaint
    assert (shown(stoker)["language"][0], shown(stoker)["network.retries"][0]) == ("zh", 3)
    stoker("config", "unset", "language")
    assert file.read_bytes().replace(b"\r\n\r\n", b"\r\n") == b"# mine\r\n[network]\r\nretries = 3 # few\r\n"
