"""`stoker rpc`."""

import click

from stoker.frontends.cli.main import debug_option, no_daemon_option
from stoker.frontends.cli.requests import uses_daemon


@click.command()
@no_daemon_option
@debug_option
def rpc() -> None:
    """Serve the protocol as JSON lines on stdin and stdout.

    \b
    Example:
      echo '{"id": "1", "command": "USER:VERSION"}' | stoker rpc --no-daemon
    """
    if uses_daemon():
        from stoker.frontends.daemon.relay import relay_stdio

        relay_stdio()
    else:
        import asyncio

        from stoker.frontends.rpc.stdio import serve_stdio

        asyncio.run(serve_stdio())
