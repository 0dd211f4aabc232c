from kit.git import commit_all, git


def test_languages_by_their_lines(connect, project):
    project.save("a.py", "x = 1\n" * 3)
    project.save("B.JAVA", "class B {}\n")
    project.save("node_modules/c.js", "x\n" * 9)
    assert connect().call("GIT:LANG_LIST")["languages"] == [
        {"language": "python", "files": 1, "lines": 3, "percent": 75},
        {"language": "java", "files": 1, "lines": 1, "percent": 25},
    ]


def test_status_from_no_repository_to_a_working_one(connect, project):
    rpc = connect()
    assert not rpc.call("GIT:REPOSITORY_STATUS")["isRepository"]
    git(project.root, "init", "--quiet", "--initial-branch", "main")
    project.save("app/a b.py", "1")
    status = rpc.call("GIT:REPOSITORY_STATUS")
    assert (status["branch"], status["head"], status["untracked"]) == ("main", None, ["app/a b.py"])
    commit_all(project.root)
    project.save("app/a b.py", "2")
    project.save("app/订单.py", "")
    project.save("outside.py", "")
    git(project.root, "add", "app/订单.py")
    rpc.call("ACTION:INIT", {"projectPath": "app"})
    status = rpc.call("GIT:REPOSITORY_STATUS")
    assert (status["staged"], status["unstaged"], status["untracked"]) == (["订单.py"], ["a b.py"], [])
    assert status["head"] == git(project.root, "rev-parse", "HEAD").strip()
