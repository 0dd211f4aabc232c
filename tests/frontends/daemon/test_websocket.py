import json
import socket

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect


@pytest.fixture
def dial(stoker, daemon):
    stoker("index")
    port = daemon.address["port"]

    def open_socket(path, host="127.0.0.1", **options):
        channel = socket.create_connection(("127.0.0.1", port))
        return connect(f"ws://{host}:{port}{path}".format(**daemon.address), sock=channel, **options)

    return open_socket


def test_frames_travel_as_messages(dial, stoker, daemon):
    headers = {"Authorization": f"Bearer {daemon.address['token']}"}
    with dial("/ws/idea", additional_headers=headers, origin=f"http://localhost:{daemon.address['port']}") as channel:
        assert json.loads(channel.recv())["data"]["protocol"] == 1
        channel.send("{")
        assert json.loads(channel.recv())["code"] == 400
        channel.send(json.dumps({"id": "中", "command": "USER:VERSION"}, indent=2))
        assert json.loads(channel.recv())["id"] == "中"
        assert [client["name"] for client in stoker("status", "--json").json["clients"]] == ["idea"]
        assert stoker("stop").status == 0


def test_the_token_the_origin_and_the_host_are_checked(dial):
    def status(path, **options):
        try:
            with dial(path, **options):
                return 101
        except InvalidStatus as refusal:
            return refusal.response.status_code

    assert status("/ws/a?token={token}") == 101
    assert [status("/ws/a"), status("/ws/a?token=wrong"), status("/ws/a?token=%E4%B8%AD")] == [401] * 3
    assert status("/ws/a?token={token}", origin="https://example.com") == 403
    assert status("/ws/a?token={token}", origin="http://127.0.0.1:1") == 403
    assert status("/ws/a?token={token}", host="rebound.example.com") == 403
    assert status("/other?token={token}") == 404
