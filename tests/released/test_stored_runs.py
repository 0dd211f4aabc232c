import time

from released.test_stored import STORED, unpack


def test_runs_of_two_projects_may_have_one_id(tmp_path, project, model, connect):
    unpack(STORED / "0.1", tmp_path, project=project.root, now=time.time_ns() // 10**6)
    for name in ("config.toml", "account.json"):
        (tmp_path / "home" / name).unlink()
    (tmp_path / "second").mkdir()
    first, second = connect(), connect()
    second.call("ACTION:INIT", {"projectPath": str(tmp_path / "second")})

    def titles():
        return [[run["title"] for run in client.call("AGENT:LIST")["runs"]] for client in (first, second)]

    second.call("AGENT:RUN", {"inputText": "Another task", "runId": "mend", "create": True})
    assert titles() == [["Mend the discount"], ["Another task"]]
    second.call("AGENT:DELETE", {"runId": "mend"})
    assert titles() == [["Mend the discount"], []]
    assert first.call("AGENT:HISTORY", {"runId": "mend"})["messages"][-1]["content"] == "Mended."
