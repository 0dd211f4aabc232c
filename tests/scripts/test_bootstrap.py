import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from kit.model_server import ModelServer
from kit.outside import unavailable

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("variable", ["UV_DEFAULT_INDEX", "PIP_INDEX_URL"])
def test_the_first_run_asks_the_users_mirror_and_says_what_to_do_if_it_fails(tmp_path, env, variable):
    clone = tmp_path / "克隆 a"
    shutil.copytree(ROOT / "scripts", clone / "scripts")
    for name in ("pyproject.toml", "uv.lock"):
        shutil.copy(ROOT / name, clone)
    uv = shutil.which("uv") or shutil.which("uv", path=ROOT / ".tools/bin") or unavailable("uv is not installed")
    mirror = ModelServer()  # it has no packages, so only a run that goes around it can succeed
    env = {name: value for name, value in env.items() if not name.startswith(("UV_", "PIP_"))}
    env |= {variable: f"{mirror.address}/simple", "UV_NO_CACHE": "1", "UV_NO_CONFIG": "1", "UV_HTTP_RETRIES": "0"}
    env["PATH"] = os.pathsep.join([str(Path(uv).parent), str(Path(sys.executable).parent), env["PATH"]])
    done = subprocess.run([clone / "scripts/stoker", "--version"], env=env, capture_output=True, text=True)
    mirror.close()
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.splitlines()[-1].endswith("set UV_DEFAULT_INDEX or PIP_INDEX_URL to a mirror.")
