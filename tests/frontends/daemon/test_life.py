import json
import shutil
import socket
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import stoker as package
from kit import stoker as program
from kit.daemon import exchange
from kit.model_server import Gate, ModelServer
from kit.outside import eventually, is_gone

pytestmark = pytest.mark.usefixtures("daemon")


def test_ten_clients_at_once_start_one_daemon(stoker, project, daemon):
    project.save("a.py", "def refund(): ...\n")
    with ThreadPoolExecutor(10) as pool:
        runs = list(pool.map(lambda _: stoker("search", "refund", "--json"), range(10)))
    assert [(ran.json["hits"][0]["path"], ran.err) for ran in runs] == [("a.py", "")] * 10
    assert (daemon.folder / "daemon.log").read_text().count("started") == 1
    modes = [stat.S_IMODE((daemon.folder / name).stat().st_mode) for name in ("", "daemon.sock", "daemon.json")]
    assert modes == [0o700, 0o600, 0o600]


def test_status_starts_none_and_stop_leaves_nothing(stoker, project, daemon):
    assert (stoker("status").status, stoker("stop").status) == (1, 0)
    stoker("index")
    report, process = stoker("status", "--json").json, daemon.process
    assert (report["pid"], report["workspaces"]) == (process.pid, [str(project.root)])
    assert stoker("stop").err == "The daemon has stopped.\n"
    assert not list(daemon.folder.glob("daemon.[js]*"))
    eventually(lambda: is_gone(process))


def test_a_crash_is_recovered_from_unnoticed(stoker, daemon):
    stoker("index")
    crashed = daemon.address["pid"]
    daemon.kill()
    ran = stoker("index")
    assert (ran.status, ran.err) == (0, "")
    assert daemon.address["pid"] != crashed


def test_an_editor_keeps_its_project_and_open_files_across_a_crash(connect, project, model, daemon):
    project.save("inner/a.py", "saved = 1\n")
    editor = connect()
    editor.call("ACTION:INIT", {"projectPath": "inner"})
    editor.call("ACTION:OPEN_DOCUMENT", path="a.py", content="unsaved = 2\n")
    model.says("Half", Gate())
    running = editor.send("TALK:ASK", {"inputText": "Why?"}, path="a.py")
    model.next_request()
    daemon.kill()
    assert "Send the request again" in editor.finish(running)["msg"]
    assert editor.call("TALK:ASK", {"inputText": "Why?"}, path="a.py")["text"] == "OK"
    assert "unsaved = 2" in model.requests[-1].prompt
    assert [frame["id"] for frame in editor.frames].count("init") == 1


def test_each_client_brings_its_own_settings_and_folder(stoker, project, env, model, daemon, tmp_path):
    env["STOKER_API_KEY"] = "first-key"
    assert stoker("ask", "Why?").status == 0
    assert "STOKER_API_KEY" not in daemon.process.environ()
    other = ModelServer()
    del env["STOKER_API_KEY"]
    env["STOKER_BASE_URL"] = other.url
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/b.py").write_text("there = 1\n")
    assert stoker("ask", "Why?", "b.py", folder=tmp_path / "elsewhere").status == 0
    other.close()
    assert "b.py:1-1" in other.requests[0].prompt
    assert "authorization" not in other.requests[0].headers
    assert len(model.requests) == 1


def test_it_stays_for_a_client_drops_an_unused_project_and_then_exits(connect, env, daemon):
    env.update(STOKER_DAEMON_IDLE_SECONDS="1", STOKER_DAEMON_WORKSPACE_SECONDS="2")
    editor = connect()
    editor.call("RAG:INDEX")
    process = daemon.process

    def projects():
        with daemon.dial() as lines:
            return exchange(lines, "ACTION:STATUS")[-1]["data"]["workspaces"]

    eventually(lambda: not projects())
    assert editor.call("RAG:INDEX")["state"] == "ready"
    assert daemon.process == process
    editor.close()
    eventually(lambda: is_gone(process))


def test_another_version_is_replaced_once_it_is_idle(stoker, connect, daemon, tmp_path):
    old = shutil.copytree(Path(package.__file__).parent, tmp_path / "old/stoker")
    (old / "__init__.py").write_text('__version__ = "0.0.1"\n')
    editor = connect(PYTHONPATH=str(old.parent))
    assert editor.call("USER:VERSION")["version"] == "0.0.1"
    process = daemon.process
    assert stoker("index").status == 0
    assert (editor.call("USER:VERSION")["version"], daemon.process) == ("0.0.1", process)
    editor.close()
    assert stoker("index").status == 0
    assert stoker("status", "--json").json["version"] == package.__version__


def test_a_home_too_deep_for_a_socket_path_works(stoker, env, home, daemon):
    deep = home / ("文件夹" * 12)
    env["STOKER_HOME"], daemon.folder = str(deep), deep / "daemon"
    assert stoker("index").err == ""
    folder = Path(daemon.address["socket"]).parent
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    stoker("stop")
    assert not folder.exists()


def test_the_loopback_port_of_windows_wants_its_token(stoker, env, daemon):
    env["STOKER_DAEMON_TRANSPORT"] = "tcp"
    assert stoker("index").err == ""
    with socket.create_connection(("127.0.0.1", daemon.address["socket"])) as channel:
        channel.sendall(b'{"id": "1", "command": "USER:VERSION"}\n')
        assert channel.recv(100) == b""


def test_a_daemon_that_cannot_start_is_done_without(stoker, env):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        env["STOKER_DAEMON_PORT"] = str(taken.getsockname()[1])
        ran = stoker("index")
        assert (ran.status, "this runs by itself" in ran.err) == (0, True)
        assert "cannot be listened on" in stoker("serve").complaint


def test_serve_prints_its_port_and_ends_at_sigterm(stoker, project, env, daemon):
    with subprocess.Popen([*program.PROGRAM, "serve"], env=env, stdout=subprocess.PIPE, text=True) as served:
        line = served.stdout.readline()
        assert line == f"[PORT:{daemon.address['port']}]\n" == stoker("serve").out
        served.terminate()
        assert served.wait() == 0
    assert not (daemon.folder / "daemon.json").exists()


def test_the_log_holds_no_code_and_no_key(stoker, project, env, model, daemon):
    env["STOKER_API_KEY"] = "canary-key"
    project.save("canary.py", "canary = 1\n")
    model.refuses(400, {"error": "canary"})
    stoker("ask", "canary?", "canary.py")
    stoker("stop")
    log = (daemon.folder / "daemon.log").read_text()
    assert "TALK:ASK 502" in log
    assert "canary" not in log


def test_a_client_that_stops_reading_neither_grows_it_nor_stalls_others(stoker, project, daemon):
    project.save("a.py", "".join(f"def function_{number}(): ...\n" for number in range(300)))
    stoker("outline", "a.py")
    before = daemon.process.memory_info().rss
    with socket.socket(socket.AF_UNIX) as deaf:
        deaf.connect(daemon.address["socket"])
        deaf.settimeout(2)
        with pytest.raises((TimeoutError, ConnectionError)):
            for number in range(1_000_000):  # each reply has about 100 KB
                deaf.sendall(
                    json.dumps({"id": number, "command": "CODE:OUTLINE", "path": str(project.root / "a.py")}).encode()
                    + b"\n"
                )
        assert stoker("outline", "a.py").status == 0
        assert daemon.process.memory_info().rss - before < 150 * 2**20


def test_the_python_client(project, env, model, daemon):
    project.save("a.py", "def refund(cents):\n    return \n")
    script = """if True:
        import stoker
        with stoker.Client(env={"STOKER_FIM_FORMAT": "qwen"}) as client:
            first = client.ask("Why?", files=["a.py"])
            print(first.text, first.sources, client.search("refund")[0].path, client.complete("a.py", 1, 11).text)
            try:
                client.ask("", session_id=first.session_id)
            except stoker.StokerError as error:
                print(error.code)
    """
    ran = subprocess.run([sys.executable, "-c", script], cwd=project.root, env=env, capture_output=True, text=True)
    assert ran.stdout == "OK [Source(path='a.py', start_line=1, end_line=2)] a.py OK\n400\n", ran.stderr


def test_a_killed_daemon_leaves_no_model_behind(stoker, tiny_model, env, daemon):
    env["STOKER_MAX_REPLY_TOKENS"] = "2"
    assert stoker("ask", "Hello?").status == 0
    children = daemon.process.children()
    assert any("embedded.child" in " ".join(child.cmdline()) for child in children)
    daemon.kill()
    eventually(lambda: all(map(is_gone, children)))


def test_a_python_client_may_call_while_it_streams(project, env, model):
    project.save("a.py", "def refund(): ...\n")
    model.says("One", "Two")
    with package.Client(project.root, env=env, daemon=True) as client:
        frames = client.stream("TALK:ASK", {"inputText": "Why?", "search": False})
        first = next(frames)
        assert client.ask("And this?", files="a.py", session_id="other").sources[0].path == "a.py"
        assert client.call("CODE:OUTLINE", path=Path("a.py"))["language"] == "python"
        assert "".join(frame.get("text", "") for frame in (first, *frames)) == "OneTwo"


def test_a_deleted_folder_stops_no_daemon_and_is_named_to_a_command(stoker, env, tmp_path):
    (folder := tmp_path / "gone").mkdir()
    with subprocess.Popen([*program.PROGRAM, "serve"], cwd=folder, env=env, stdout=subprocess.PIPE) as served:
        try:
            served.stdout.readline()
            command = ["sh", "-c", 'rmdir ../gone; "$@"', "sh", *program.PROGRAM, "history"]
            assert b"has been deleted" in subprocess.run(command, cwd=folder, env=env, capture_output=True).stderr
            assert stoker("status", "--json").json["pid"] == served.pid
        finally:
            served.terminate()


def test_a_daemon_whose_address_is_deleted_makes_way(stoker, daemon):
    stoker("history")
    process = daemon.process
    (daemon.folder / "daemon.json").unlink()
    assert stoker("history", "--json").err == ""
    eventually(lambda: is_gone(process))


def test_the_log_says_why_it_did_not_start(stoker, env, model, daemon):
    env["STOKER_DAEMON_PORT"] = model.address.rpartition(":")[2]
    assert "daemon.log says why" in stoker("history").err
    assert "cannot be listened on" in (daemon.folder / "daemon.log").read_text()


def test_a_script_that_never_closes_its_client_still_ends(project, env):
    script = "import stoker; kept = stoker.Client(); print(kept.search('a'), stoker.Client().search('a'))"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=project.root, env=env, timeout=60) == b"[] []\n"


def test_a_python_client_outlasts_a_crash_and_hangs_up_when_it_is_dropped(stoker, project, env, daemon):
    project.save("a.py", "def refund(): ...\n")
    client = package.Client(project.root, env=env, daemon=True)
    client.call("USER:VERSION")
    daemon.kill()
    assert stoker("status").status == 1
    assert client.call("CODE:OUTLINE", path="a.py")["symbols"][0]["name"] == "refund"

    def names():
        return [one["name"] for one in stoker("status", "--json").json["clients"]]

    assert "python" in names()
    del client
    eventually(lambda: "python" not in names())


def test_a_python_client_of_a_missing_project_is_told_at_each_request(project, env, daemon):
    with package.Client(project.root / "missing", env=env, daemon=True) as client:
        for _ in range(2):
            with pytest.raises(package.StokerError, match="There is no folder"):
                client.search("refund")
