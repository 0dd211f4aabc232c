"""A real disk of 4 MB, which holds the project and Stoker's home."""

from contextlib import closing, suppress
from pathlib import Path

import psutil

from kit.agent import calls
from kit.outside import program
from kit.stoker import Rpc


def test_nothing_stored_is_lost_and_all_works_again_once_there_is_room(tmp_path, env, model):
    disk = tmp_path / "disk"
    disk.mkdir()
    mounting = [program("bwrap"), "--dev-bind", "/", "/", "--size", str(4 * 2**20), "--tmpfs", disk, "--chdir", disk]
    mounting += ["--dir", disk / "project", "--die-with-parent"]
    with closing(Rpc(tmp_path, env | {"STOKER_HOME": str(disk / "home")}, within=mounting)) as rpc:
        rpc.call("ACTION:INIT", {"projectPath": str(disk / "project")})
        inside = Path(f"/proc/{psutil.Process(rpc.process.pid).children()[0].pid}/root{disk}")
        code, longer = "def a():\n    return 1\n", "def a():\n" + "    print('coupon')\n" * 400
        (inside / "project/a.py").write_text(code)
        rpc.call("TALK:ASK", {"inputText": "First"}, sessionId="s", path="a.py")
        rpc.call("USER:SETTINGS", {"set": {"assistant_name": "Ada"}})
        model.says(f"```\n{longer}```")
        edit = {"editId": rpc.call("CODE:OPTIMIZE", {"symbol": "a"}, path="a.py")["editId"]}

        with suppress(OSError):
            (inside / "filler").write_bytes(bytes(5 * 2**20))
        (inside / "project/b.py").touch()
        for command, data in [
            ("DIALOG:ACCEPT", edit),
            ("USER:SETTINGS", {"set": {"assistant_name": "Grace"}}),
            ("AGENT:RUN", {"inputText": "Go"}),
            ("SQL:SOURCE_EDIT", {"name": "shop", "url": "mysql://me:word@db.test/shop"}),
        ]:
            failed = rpc.attempt(command, data)
            assert "space" in failed["msg"], failed
            assert "bug" not in failed["msg"]
        asked = rpc.call("TALK:ASK", {"inputText": "Second"}, sessionId="s", path="a.py")
        assert (asked["text"], "space" in " ".join(asked["notices"])) == ("OK", True)
        assert "bug" not in (rpc.attempt("RAG:INDEX")["msg"] or "")
        assert (inside / "project/a.py").read_text() == code
        assert sorted(file.name for file in (inside / "project").iterdir()) == ["a.py", "b.py"]

        (inside / "filler").unlink()
        assert "Ada" in (inside / "home/config.toml").read_text()
        assert rpc.call("TALK:HISTORY", sessionId="s")["records"][0]["user"]["content"] == "First"
        rpc.call("DIALOG:ACCEPT", edit)
        assert (inside / "project/a.py").read_text() == longer
        calls(model, "Search", query="coupon")
        assert rpc.call("AGENT:RUN", {"inputText": "Go"})["steps"] == 2
        assert "a.py:" in model.requests[-1].prompt
