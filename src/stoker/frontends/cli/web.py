"""`stoker web`."""

import sys
import threading
from functools import partial

import click

from stoker.base.errors import NotFound
from stoker.frontends.cli.options import engine_options
from stoker.frontends.cli.requests import connection, project_folder, uses_daemon
from stoker.frontends.cli.terminal import print_aside, print_json, print_text
from stoker.frontends.daemon.discovery import own_environment, own_folder


@click.command()
@click.option("--no-browser", is_flag=True, help="Only print the link.")
@click.option(
    "--valid-for", type=click.IntRange(1, 3600), default=300, metavar="SECONDS", help="How long the link waits: 300."
)
@engine_options
def web(no_browser: bool, valid_for: int, as_json: bool) -> None:
    """Open the panel for this project in a browser, by a link that works once.

    With no daemon, it is served from here until Ctrl-C.

    \b
    Example:
      stoker web
    """
    announce = partial(_announce, opens=not (no_browser or as_json), as_json=as_json)
    if url := uses_daemon() and _daemons_link(valid_for):
        announce(url)
        return
    import asyncio

    from stoker.engine.passes import Inviter
    from stoker.frontends.daemon.server import serve_panel

    print_aside("The panel is served from here. Ctrl-C ends it.")
    asyncio.run(serve_panel(Inviter(project_folder(), own_folder(), own_environment()), valid_for, announce))


def _daemons_link(seconds: int) -> str:
    """Empty if the daemon could not be used, so that the engine which answered has no port."""
    try:
        return str(connection().call("ACTION:PANEL_LINK", {"seconds": seconds})["url"])
    except NotFound:
        return ""


def _announce(url: str, *, opens: bool, as_json: bool) -> None:
    print_json({"url": url}) if as_json else print_text(url)
    sys.stdout.flush()
    if opens:  # a browser's command may not return until its window closes
        threading.Thread(target=_open, args=(url,)).start()


def _open(url: str) -> None:
    import os
    import webbrowser

    # With no screen, Python would choose a browser for the terminal, which cannot run the page.
    has_screen = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    if not (has_screen and webbrowser.open(url)):
        print_aside("No browser could be started. Open the link in one on this machine, or forward its port.")
