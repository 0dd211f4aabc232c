"""`stoker lsp`."""

import click

from stoker.frontends.cli.main import debug_option, no_daemon_option
from stoker.frontends.cli.requests import uses_daemon


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # some editors always add it
@no_daemon_option
@debug_option
def lsp() -> int:
    """Serve an editor as a language server, on stdin and stdout.

    \b
    Example, in Neovim:
      :lua vim.lsp.start({ name = "stoker", cmd = { "stoker", "lsp" } })
    """
    import asyncio

    from stoker.frontends.lsp.server import serve

    return asyncio.run(serve(uses_daemon()))
