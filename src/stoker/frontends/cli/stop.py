"""`stoker stop`."""

import os

import click

from stoker.base.folders import Folders
from stoker.frontends.cli.terminal import print_aside
from stoker.frontends.daemon.discovery import running_daemon, stop_daemon


@click.command()
def stop() -> None:
    """Stop the daemon, ending its running requests. The next command starts another.

    \b
    Example:
      stoker stop
    """
    folder = Folders.of(os.environ).daemon
    if link := running_daemon(folder):
        stop_daemon(folder, link)
    print_aside("The daemon has stopped." if link else "The daemon is not running.")
