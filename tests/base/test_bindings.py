"""A key goes only to the server that it was set for."""

import sys
from contextlib import closing

import pytest

from kit.model_server import ModelServer
from stoker.base.settings import load_configuration


@pytest.fixture
def old():
    with closing(ModelServer()) as server:
        yield server


@pytest.fixture
def new():
    with closing(ModelServer()) as server:
        yield server


def key_sent(stoker, server):
    server.requests.clear()
    assert stoker("ask", "hi").out == "OK\n"
    return server.requests[0].headers.get("authorization")


@pytest.mark.parametrize(
    ("saved", "changed"),
    [
        ('base_url = "{}"\napi_key = "old-key"', "base_url"),
        ('[chat]\nbase_url = "{}"\napi_key = "old-key"', "chat.base_url"),
        ('base_url = "{}"\n[chat]\napi_key = "old-key"', "base_url"),
        ('base_url = "{}"\n[chat]\napi_key = "old-key"', "chat.base_url"),
    ],
)
def test_a_saved_key_stays_behind_when_the_address_is_changed(stoker, home, old, new, saved, changed):
    (home / "config.toml").write_text(saved.format(old.url))
    assert f"is for {old.address}, so {new.address} does not get it" in stoker("config", "set", changed, new.url).err
    assert key_sent(stoker, new) is None
    stoker("config", "set", changed, old.url)
    assert key_sent(stoker, old) == "Bearer old-key"


def test_a_file_that_is_edited_by_hand_and_a_key_that_is_set_again(stoker, home, old, new):
    file = home / "config.toml"
    file.write_text(f'base_url = "{old.url}"\napi_key = "old-key"\n')
    assert key_sent(stoker, old) == "Bearer old-key"
    file.write_text(file.read_text().replace(old.url, new.url))
    new.refuses(401, {"error": "no key"})
    assert "only to the server that it was set for" in stoker("ask", "hi").complaint
    assert key_sent(stoker, new) is None
    stoker("config", "set", "api_key", "old-key")
    assert key_sent(stoker, new) == "Bearer old-key"


@pytest.mark.parametrize("is_saved", [False, True])
def test_a_key_stays_behind_when_the_environment_changes(stoker, env, old, new, is_saved):
    if is_saved:
        stoker("config", "set", "api_key", "old-key")
    else:
        env["STOKER_API_KEY"] = "old-key"
    env["STOKER_BASE_URL"] = old.url
    assert key_sent(stoker, old) == "Bearer old-key"
    env["STOKER_BASE_URL"] = new.url
    assert key_sent(stoker, new) is None
    env["STOKER_API_KEY"] = "new-key"
    assert key_sent(stoker, new) == "Bearer new-key"


def test_a_printed_token_stays_behind(stoker, old, new):
    stoker("config", "set", "login.token_command", f"{sys.executable} -c \"print('old-token')\"")
    stoker("config", "set", "base_url", old.url)
    assert key_sent(stoker, old) == "Bearer old-token"
    stoker("config", "set", "base_url", new.url)
    assert key_sent(stoker, new) is None


@pytest.mark.parametrize(
    ("address", "secret"), [("usage.collector_url", "usage.collector_headers"), ("login.issuer", "login.client_secret")]
)
def test_other_credentials_stay_behind(stoker, project, env, old, new, address, secret):
    stoker("config", "set", secret, "Key=old")
    for server, is_kept in ((old, True), (new, False)):
        stoker("config", "set", address, server.address)
        assert ("Key=old" in repr(load_configuration(None, env, project.root).settings)) == is_kept
