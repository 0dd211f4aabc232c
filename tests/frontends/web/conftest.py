import subprocess

import pytest

from kit.browser import Panel, chromium
from kit.stoker import PROGRAM


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def tab(browser):
    """Opens an address in a browser that has seen nothing yet."""
    panels = []

    def open_tab(url=None, **options):
        panels.append(Panel(browser, **options))
        if url:
            panels[-1].page.goto(url)
        return panels[-1]

    yield open_tab
    for panel in panels:
        panel.context.close()
    assert [fault for panel in panels for fault in panel.faults] == []


@pytest.fixture
def open_panel(tab, project, env, model):
    """Runs `stoker web` in the project, with no daemon, and opens its link."""
    servers = []

    def start(**options):
        command = [*PROGRAM, "web", "--no-browser"]
        servers.append(subprocess.Popen(command, cwd=project.root, env=env, stdout=subprocess.PIPE, text=True))
        panel = tab(**options)
        panel.page.goto(servers[-1].stdout.readline().strip())
        panel.box.wait_for()
        return panel

    yield start
    for server in servers:
        server.terminate()
        server.communicate()
