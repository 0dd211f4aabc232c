"""`stoker rpc`."""

import click

from stoker.frontends.cli.main import debug_option, no_daemon_option
from stoker.frontends.cli.requests import uses_daemon


@click.command()
@click.option("--wait", is_flag=True, help="At the end of stdin, let the requests finish. It uses no daemon.")
@no_daemon_option
@debug_option
def rpc(wait: bool) -> None:
    """Serve the protocol as JSON lines on stdin and stdout. Closing stdin aborts what is running, unless --wait.

    \b
    Example:
      echo '{"id": "1", "command": "USER:VERSION"}' | stoker rpc --wait
    """
    if uses_daemon() and not wait:
        from stoker.frontends.connections.relay import relay_stdio

        relay_stdio()
    else:
        import asyncio

        from stoker.frontends.rpc.stdio import serve_stdio

        asyncio.run(serve_stdio(wait=wait))
