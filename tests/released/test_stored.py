"""What a release has stored opens whole. Databases are kept as dumps, with placeholders for places and the time."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from kit.agent import results
from kit.model_server import ModelServer

STORED = Path(__file__).with_name("stored")


@pytest.fixture
def server():
    with closing(ModelServer()) as started:
        yield started


def unpack(sample, into, **values):
    for file in filter(Path.is_file, sample.rglob("*")):
        text, target = file.read_text("utf-8"), into / str(file.relative_to(sample)).replace(".py.txt", ".py")
        for name, value in values.items():
            text = text.replace(f"{{{name}}}", str(value))
        target.parent.mkdir(parents=True, exist_ok=True)
        if file.suffix == ".sql":
            with closing(sqlite3.connect(target.with_suffix(".sqlite"))) as database:
                database.executescript(text)
        else:
            target.write_text(text, "utf-8")


def test_0_1(tmp_path, project, repository, server, connect):
    now = time.time_ns() // 10**6
    unpack(STORED / "0.1", tmp_path, project=project.root, server=server.address, issuer=server.address, now=now)
    rpc = connect()

    (record,) = rpc.call("TALK:HISTORY", sessionId="first")["records"]
    assert (record["user"]["content"], record["assistant"]["content"]) == ("折扣是多少？", "是九倍。")
    assert (record["assistant"]["reasonContent"], record["data"]["sources"][0]["path"]) == ("想一想。", "prices.py")
    stats = rpc.call("LOG:STATS")
    assert (stats["total"]["shown"], stats["total"]["accepted"], "wrong" in str(stats["reasons"])) == (1, 1, True)
    assert rpc.call("USER:STATUS")["user"] == "开发者"
    assert rpc.call("SQL:SOURCE_LIST")["sources"][0]["url"] == "mysql://reader@db.test/shop"
    (job,) = rpc.call("TEST:BATCH_LIST")["jobs"]
    assert rpc.call("TEST:BATCH_RESUME", job)["files"][0]["testPath"] == "tests/test_prices.py"

    assert "经理批准" in rpc.call("TALK:ASK", {"inputText": "@knowledge:handbook 退款", "dryRun": True})["prompt"]
    rpc.call("AGENT:RUN", {"runId": "mend"})
    assert results(server) == ["1 of 1 are completed.", "prices.py is changed."]
    assert server.requests[-1].headers["authorization"] == "Bearer access-ad72e01f5722ebca"
    server.says('[{"line": 2, "quote": "total * 0.9", "message": "Use Decimal", "severity": "warning"}]')
    reviewed = rpc.call("GIT:REVIEW", {"paths": ["prices.py"]})
    assert (reviewed["findings"], reviewed["dismissed"]) == ([], 1)

    assert [rpc.call("DIALOG:UNDO")["restored"] for _ in range(2)] == [["prices.py"], ["tests/test_prices.py"]]
    assert (project.root / "prices.py").read_text() == "def discount(total):\n    return total * 9\n"
