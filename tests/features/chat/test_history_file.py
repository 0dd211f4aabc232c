import json
import os
import random
import resource
import sqlite3
import stat
import subprocess
import time
from contextlib import closing

import pytest

from kit import stoker as program
from kit.model_server import Gate
from kit.outside import eventually


def record(number, days_ago=0):
    when = int((time.time() - days_ago * 86_400) * 1000) + number
    return {
        "id": f"r{number}",
        "startTime": when,
        "endTime": when + 1,
        "platform": "idea",
        "type": "chat",
        "sessionId": f"s{number % 2}",
        "title": "订单",
        "data": {"any": [1]},
        "user": {"role": "user", "content": "为什么？\u2028"},
        "assistant": {"role": "assistant", "content": "因为\n```java\nopen", "reasonContent": "想"},
    }


def as_lines(records):
    return "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in records)


def exported(stoker):
    return [json.loads(line) for line in stoker("history", "export").out.split("\n")[:-1]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
def test_what_is_imported_is_exported(stoker, project, encoding):
    records = [record(number) for number in range(60)]
    project.save("旧 历史.JSONL", as_lines(records).replace("\n", "\r\n").encode(encoding))
    assert stoker("history", "import", "旧 历史.JSONL", "--json").json == {"imported": 60, "known": 0}
    assert stoker("history", "import", "旧 历史.JSONL", "--json").json == {"imported": 0, "known": 60}
    assert exported(stoker) == records


def test_times_in_seconds_are_not_taken_for_1970(stoker):
    now = int(time.time())
    stoker("history", "import", "-", stdin=as_lines([record(0) | {"startTime": now, "endTime": 0}]).encode())
    assert [(one["startTime"], one["endTime"]) for one in exported(stoker)] == [(now * 1000, 0)]


def test_markdown_closes_an_open_fence(stoker, project):
    stoker("history", "import", "-", stdin=as_lines([record(0), record(2)]).encode())
    stoker("history", "export", "out.md")
    assert (project.root / "out.md").read_text().count("open\n```\n") == 2


def test_one_bad_line_imports_nothing(stoker):
    lines = as_lines([record(0), record(1) | {"startTime": "yesterday"}])
    assert "line 2, is not a record" in stoker("history", "import", "-", stdin=lines.encode()).complaint
    assert exported(stoker) == []


@pytest.mark.parametrize(
    ("most", "days", "kept"), [("3", "0", [2, 3]), ("0", "90", [1, 2, 3]), ("0", "0", [0, 1, 2, 3])]
)
def test_the_old_and_the_surplus_are_swept(stoker, model, env, most, days, kept):
    env.update(STOKER_HISTORY_MAX_RECORDS=most, STOKER_HISTORY_MAX_DAYS=days)
    ran = stoker(
        "history", "import", "-", stdin=as_lines([record(0, 91), record(1, 89), record(2), record(3)]).encode()
    )
    assert ("next swept" in ran.err) == (len(kept) < 4)
    stoker("ask", "Why?")
    assert [one["id"] for one in exported(stoker)][:-1] == [f"r{number}" for number in kept]


def test_a_running_engine_sweeps_by_itself(connect, model):
    client = connect(STOKER_HISTORY_SWEEP_MINUTES="0.005", STOKER_DAEMON_WORKSPACE_SECONDS="0.4")
    client.call("TALK:ASK", {"inputText": "Why?"})
    client.call("TALK:IMPORT", {"records": [record(0, 91)]})
    eventually(lambda: len(client.call("TALK:HISTORY")["records"]) == 1)


def test_a_project_cannot_shorten_the_history(stoker, project, model):
    project.save(".stoker/config.toml", "[history]\nmax_records = 1\n")
    stoker("ask", "One?")
    assert "history.max_records is ignored" in stoker("ask", "Two?").err
    assert len(exported(stoker)) == 2


def test_the_file_is_private_and_in_wal_mode(stoker, model, home):
    stoker("ask", "Why?")
    assert stat.S_IMODE((home / "history.sqlite").stat().st_mode) == 0o600
    with closing(sqlite3.connect(home / "history.sqlite")) as database:
        assert database.execute("pragma journal_mode").fetchone() == ("wal",)


@pytest.mark.parametrize("spared", [0, 4096], ids=["all of it", "past its header"])
def test_a_damaged_file_is_moved_aside(stoker, model, home, spared):
    stoker("ask", "One?")
    file = home / "history.sqlite"
    damaged = file.read_bytes()[:spared] + random.Random(0).randbytes(file.stat().st_size - spared)
    file.write_bytes(damaged)
    ran = stoker("ask", "Two?")
    assert (ran.out, "was damaged" in ran.err) == ("OK\n", True)
    [aside] = [path for path in home.glob("history.sqlite.damaged-*") if path.name[-1].isdigit()]
    assert aside.read_bytes() == damaged
    assert [one["user"]["content"] for one in exported(stoker)] == ["Two?"]


def test_a_newer_file_is_refused_untouched(stoker, model, home):
    with closing(sqlite3.connect(home / "history.sqlite")) as database:
        database.executescript("create table future (x); pragma user_version = 999")
    before = (home / "history.sqlite").read_bytes()
    assert "from a newer Stoker" in stoker("history", "list").complaint
    ran = stoker("ask", "Why?")
    assert (ran.out, "not saved" in ran.err) == ("OK\n", True)
    assert (home / "history.sqlite").read_bytes() == before


def test_with_no_room_to_write_the_answer_still_arrives(stoker, project, model, env):
    stoker("ask", "One?")
    model.says("long " * 100_000)
    ran = subprocess.run(
        [*program.PROGRAM, "ask", "Two?", "--no-search"],
        cwd=project.root,
        env=env,
        input="",
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert (ran.returncode, ran.stdout.count("long")) == (0, 100_000)
    assert "This answer is not saved" in ran.stderr
    assert "free space" in ran.stderr
    assert exported(stoker)[0]["assistant"]["content"] == "OK"


def test_killed_in_mid_answer_the_finished_turns_are_whole_and_listed(stoker, connect, model, daemon):
    client = connect()
    client.call("TALK:ASK", {"inputText": "One?"}, sessionId="s")
    model.says("Half", Gate())
    client.next_frame(client.send("TALK:ASK", {"inputText": "Two?"}, sessionId="s"))
    client.call("TALK:LIST")
    daemon.kill()
    saved = [(one["user"]["content"], one["data"]["interrupted"]) for one in exported(stoker)]
    assert saved == [("One?", False), ("Two?", True)]
    assert stoker("history", "--json").json["sessions"][0]["title"] == "One?"


def test_a_running_engine_sweeps_by_the_limits_as_they_are_now(connect, model):
    client = connect(STOKER_HISTORY_SWEEP_MINUTES="0.005", STOKER_DAEMON_WORKSPACE_SECONDS="0.4")
    client.call("TALK:ASK", {"inputText": "Why?"})
    client.call("USER:SETTINGS", {"set": {"history.max_days": 200}})
    client.call("TALK:IMPORT", {"records": [record(0, 201), record(1, 199)]})
    eventually(lambda: len(client.call("TALK:HISTORY")["records"]) < 3)
    assert client.call("TALK:HISTORY")["records"][0]["id"] == "r1"


def test_an_export_goes_into_a_pipe_rather_than_replacing_it(stoker, tmp_path):
    stoker("history", "import", "-", stdin=as_lines([record(0)]).encode())
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        stoker("history", "export", pipe)
        assert json.loads(reader.read())["id"] == "r0"


def test_a_title_is_listed_on_one_line_and_an_array_is_explained(stoker):
    records = [record(0) | {"title": "One\ntwo"}]
    assert "one record on each line" in stoker("history", "import", "-", stdin=json.dumps(records).encode()).complaint
    stoker("history", "import", "-", stdin=as_lines(records).encode())
    assert "One two" in stoker("history").out
