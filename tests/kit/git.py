"""Real git, with none of the developer's own settings."""

import os
import subprocess

from kit.outside import program

ISOLATED = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull}
ISOLATED |= {f"GIT_{role}_{key}": "test" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}


def git(root, *arguments):
    command = [program("git"), *arguments]
    return subprocess.check_output(command, cwd=root, env=os.environ | ISOLATED, encoding="utf-8")


def commit_all(root, message="Change"):
    git(root, "add", "--all")
    git(root, "commit", "--quiet", "--message", message)
