"""Real git, with none of the developer's own settings."""

import os
import subprocess

from kit.outside import program

_ISOLATED = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull}


def git(root, *arguments):
    command = [program("git"), "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments]
    return subprocess.check_output(command, cwd=root, env=os.environ | _ISOLATED, encoding="utf-8")


def commit_all(root, message="Change"):
    git(root, "add", "--all")
    git(root, "commit", "--quiet", "--message", message)
