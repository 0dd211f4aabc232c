import pytest

from kit.lsp_client import LspClient


@pytest.fixture
def launch(project, env):
    """Starts `stoker lsp` in the project."""
    clients = []

    def start():
        clients.append(LspClient(project.root, env))
        return clients[-1]

    yield start
    for client in clients:
        client.close()


@pytest.fixture
def editor(model, launch):
    return launch().initialize()
