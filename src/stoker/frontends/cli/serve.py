"""`stoker serve`."""

import os

import click

from stoker.frontends.cli.main import debug_option
from stoker.frontends.cli.terminal import print_aside, print_text


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), help="The WebSocket's port. By default, any free one.")
@click.option("--on-demand", is_flag=True, hidden=True)
@debug_option
def serve(port: int | None, on_demand: bool) -> None:
    """Run the daemon here, and print its WebSocket's port as [PORT:n].

    Other commands start it as they need it. It exits after daemon.idle_seconds with no client.

    \b
    Example:
      stoker serve --port 7171
    """
    import asyncio

    import msgspec

    from stoker.base.folders import Folders
    from stoker.base.settings import load_configuration
    from stoker.engine.engine import own_settings
    from stoker.frontends.daemon.address import ADDRESS_FILE, DaemonAddress, read_address
    from stoker.frontends.daemon.discovery import own_folder, running_daemon
    from stoker.frontends.daemon.server import log_to_file, serve_daemon

    def announce(address: DaemonAddress) -> None:
        print_text(f"[PORT:{address.port}]")
        print_aside(f"The daemon is process {address.pid}. Its token is in {folder / ADDRESS_FILE}.")

    folder = Folders.of(os.environ).daemon
    if (link := running_daemon(folder)) and (running := read_address(folder)):
        link.close()
        if port and port != running.port:
            raise click.UsageError(f"A daemon is already running, on port {running.port}. Run `stoker stop` first.")
        print_aside("A daemon is already running.")
        announce(running)
        return
    settings = own_settings() if on_demand else load_configuration(None, os.environ, own_folder()).settings.daemon
    if port is not None:
        settings = msgspec.structs.replace(settings, port=port)
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    log_to_file(folder)
    asyncio.run(serve_daemon(folder, settings, announce))
