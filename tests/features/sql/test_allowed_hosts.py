import select
import socket
from pathlib import Path

import pytest

from kit.agent import calls, results


@pytest.fixture
def allow(env, tmp_path):
    def write(*hosts):
        (tmp_path / "policy.toml").write_text(f"hosts = {list(hosts)}")

    env["STOKER_POLICY_FILE"] = str(tmp_path / "policy.toml")
    write("*.example.com")
    return write


@pytest.fixture
def port():
    """Of a server on loopback that nothing may connect to."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]
        assert select.select([listener], [], [], 0)[0] == []


@pytest.mark.parametrize(
    ("url", "variables"),
    [
        ("jdbc:mysql://127.0.0.1:{port}/shop", {}),
        ("mysql://:{port}/shop", {}),
        ("dm://me:secret@127.0.0.1:{port}/A", {}),
        ("postgresql://127.0.0.1:{port}/shop", {}),
        ("postgresql://localhost:{port}/shop?host={folder},127.0.0.1", {}),
        ("postgresql:///shop?host={folder},127.0.0.1&port=5432,{port}", {}),
        ("postgresql:///shop?host={folder}&hostaddr=127.0.0.1&port={port}", {}),
        ("postgresql:///shop", {"PGHOST": "127.0.0.1", "PGPORT": "{port}"}),
        ("postgresql:///shop?host={folder}", {"PGHOSTADDR": "127.0.0.1", "PGPORT": "{port}"}),
        ("postgresql:///shop", {"PGSERVICE": "shop", "PGSERVICEFILE": "{folder}/services"}),
    ],
)
def test_every_way_to_name_a_host_is_checked(stoker, env, tmp_path, allow, port, url, variables):
    allow("localhost:5432")  # which covers only the socket in the empty folder
    (tmp_path / "services").write_text(f"[shop]\nhost=127.0.0.1\nport={port}\n")
    env.update({name: value.format(port=port, folder=tmp_path) for name, value in variables.items()})
    env["PYTHONPATH"] = str(Path(__file__).parents[2] / "kit/fake_dameng")
    assert "does not allow the host" in stoker("sql", "test", url.format(port=port, folder=tmp_path)).complaint


@pytest.mark.parametrize("kind", ["mysql", "postgresql"])
def test_a_pattern_does_not_match_the_end_of_a_malformed_host(stoker, allow, port, kind):
    assert "is not a name" in stoker("sql", "test", f"{kind}://127.0.0.1%00.example.com:{port}/shop").complaint


def test_the_host_that_was_checked_is_the_one_connected_to(stoker, env, tmp_path, allow, postgresql):
    allow("localhost")
    (tmp_path / "services").write_text(f"[shop]\nhost={postgresql.folder}\n")
    env.update(PGSERVICE="shop", PGSERVICEFILE=str(tmp_path / "services"), PGHOST="127.0.0.1")
    assert "is PostgreSQL" in stoker("sql", "test", postgresql.url.partition("?")[0]).out


def test_a_new_policy_covers_saved_sources_cached_schemas_and_the_agent(connect, model, allow, server):
    allow("localhost")
    client = connect()
    client.call("SQL:SOURCE_EDIT", {"name": "shop", "url": server.url})
    client.call("SQL:SCHEMA")
    allow(model.address)
    asked = {"sql": "select 1", "inputText": "Why?", "dryRun": True}
    commands = ("TEST_CONNECT", "SCHEMA", "TABLE_LIST", "DDL", "RUN", "GENERATE", "OPTIMIZE")
    is_file = server.kind == "sqlite"
    assert {client.attempt(f"SQL:{command}", asked)["code"] for command in commands} == {200 if is_file else 403}
    calls(model, "Sql", query="select 1")
    client.call("AGENT:RUN", {"inputText": "Look", "preset": "data-analyst", "allow": ["Sql"]})
    assert ("does not allow the host" in results(model)[0]) is not is_file
