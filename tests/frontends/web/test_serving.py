"""The link, the page's files and what a page may read. None of it needs a browser."""

import json
from urllib.parse import urlsplit

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect as dial

from stoker.engine.panel_auth import PanelAuth, PanelOwner


def get(url, path, secret="none", **headers):
    headers["Authorization"] = f"Bearer {secret}"
    return httpx.get(f"http://{urlsplit(url).netloc}{path}", headers=headers, trust_env=False)


def test_a_link_opens_once_with_the_owners_project_and_settings(stoker, daemon, project, env):
    stoker("outline", project.save("a.py", "a = 1\n"))  # the daemon starts before the setting is made
    env["STOKER_ASSISTANT_NAME"] = "Pedal"
    url = stoker("web", "--json").json["url"]
    ticket, address = url.partition("#ticket=")[2], f"ws://{urlsplit(url).netloc}/ws/panel"
    with pytest.raises(InvalidStatus, match="401"):
        dial(f"{address}?token={ticket}", proxy=None)
    key = get(url, "/key", ticket).json()["key"]
    assert get(url, "/key", ticket).status_code == 401
    with dial(f"{address}?token={key}", proxy=None) as socket:
        socket.send(json.dumps({"id": 1, "command": "USER:SETTINGS"}))
        _, chosen, settings = (json.loads(socket.recv())["data"] for _ in range(3))
    assert chosen["projectPath"] == str(project.root)
    assert {one["key"]: one["value"] for one in settings["settings"]}["assistant_name"] == "Pedal"

    policy = get(url, "/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert get(url, "/main.js").headers["Content-Type"].startswith("text/javascript")
    assert get(url, "/%2e%2e/files.py").status_code == 404
    assert get(url, "/key", key, Origin="http://other.invalid").status_code == 403


def test_a_link_expires_and_then_keeps_no_daemon_waiting(tmp_path):
    panel_auth, owner = PanelAuth(), PanelOwner(tmp_path, tmp_path, {})
    assert panel_auth.key_for(panel_auth.link(owner, -1).partition("=")[2]) is None
    assert not panel_auth.expects_a_browser
    panel_auth.link(owner, 60)
    assert panel_auth.expects_a_browser


def test_a_page_reads_only_what_a_model_could(connect, project, tmp_path):
    project.save(".stokerignore", "private.txt\n")
    project.save("private.txt", "canary")
    project.save("订单.java", "// 计算订单退款金额\r\nint a;\r\n".encode("gbk"))
    (tmp_path / "outside.txt").write_text("canary")
    (project.root / "link.txt").symlink_to(tmp_path / "outside.txt")
    engine = connect()
    assert "退款" in engine.attempt("ACTION:READ_DOCUMENT", path="订单.java")["text"]
    for path in ("private.txt", "../outside.txt", "link.txt"):
        assert engine.attempt("ACTION:READ_DOCUMENT", path=path)["code"] == 403
    assert engine.attempt("ACTION:READ_DOCUMENT", path="missing.txt")["code"] == 404
    assert "stoker web" in engine.attempt("ACTION:PANEL_LINK")["msg"]
