import pytest

from kit.identity import Identity


@pytest.fixture
def identity(env):
    """A provider, which the settings point at. The user is at the far end of SSH."""
    provider = Identity()
    env.update(STOKER_LOGIN_ISSUER=provider.url, SSH_CONNECTION="192.0.2.1 50000 192.0.2.2 22")
    yield provider
    provider.close()


@pytest.fixture
def policy(env, tmp_path):
    """A policy's file, which the settings point at."""
    env["STOKER_POLICY_FILE"] = str(tmp_path / "policy.toml")
    (tmp_path / "policy.toml").touch()
    return tmp_path / "policy.toml"
