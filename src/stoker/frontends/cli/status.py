"""`stoker status`."""

import os
from contextlib import closing

import click

from stoker.base.folders import Folders
from stoker.frontends.cli.options import json_option
from stoker.frontends.cli.terminal import print_json, print_text
from stoker.frontends.daemon.address import LOG_FILE, read_address
from stoker.frontends.daemon.discovery import running_daemon


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show whether the daemon is running, and for whom. It starts none, and exits with 1 if there is none.

    \b
    Example:
      stoker status --json    # with the WebSocket's port and token
    """
    folder = Folders.of(os.environ).daemon
    link, address = running_daemon(folder), read_address(folder)
    if not link or not address:
        print_json({"running": False}) if as_json else print_text("The daemon is not running.")
        raise click.exceptions.Exit(1)
    with closing(link):
        report = {"running": True, **link.call("ACTION:STATUS"), **address._asdict(), "log": str(folder / LOG_FILE)}
    if as_json:
        print_json(report)
        return
    print_text(f"Stoker {report['version']} has run for {report['uptimeSeconds'] // 60} min, as process {address.pid}.")
    lines = [
        ("socket", address.socket),
        ("websocket", f"ws://127.0.0.1:{address.port}/ws/CLIENT"),
        ("log", report["log"]),
    ]
    lines += [("project", root) for root in report["workspaces"]]
    lines += [("client", f"{client['name'] or 'unnamed'} in {client['project']}") for client in report["clients"]]
    for label, value in lines:
        print_text(f"  {label:10} {value}")
