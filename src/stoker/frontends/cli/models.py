"""`stoker models`."""

import click

from stoker.frontends.cli.options import engine_options
from stoker.frontends.cli.requests import print_if_raw, request
from stoker.frontends.cli.terminal import format_table, print_text


@click.group(invoke_without_command=True)
@engine_options
@click.pass_context
def models(context: click.Context, as_json: bool) -> None:
    """List, download and choose models.

    \b
    Example:
      stoker models list
    """
    if not context.invoked_subcommand:
        context.invoke(list_, as_json=as_json)


@models.command("list")
@engine_options
def list_(as_json: bool) -> None:
    """Show the embedded models, those of your servers, and which are in use.

    \b
    Example:
      stoker models list
    """
    result = request("USER:MODEL_LIST")
    if print_if_raw(result, as_json):
        return
    rows = []
    for model in result["models"]:
        state = "ready" if model["ready"] else f"{model['megabytes']:,} MB to fetch"
        rows.append((model["name"], ", ".join(model["roles"]), model["source"], state, model["description"]))
    print_text(format_table(("model", "used for", "source", "state", ""), rows))


@models.command()
@click.argument("name", default="")
@engine_options
def pull(name: str, as_json: bool) -> None:
    """Download an embedded model now; with no name, those in use.

    \b
    Example:
      HF_ENDPOINT=https://mirror.example stoker models pull
    """
    result = request("USER:MODEL_PULL", {"name": name})
    if not print_if_raw(result, as_json):
        for path in result["paths"].values():
            print_text(path)


@models.command()
@click.argument("name")
@click.option("--role", type=click.Choice(["chat", "completion", "embedding"]), help="Default: chat and completion.")
@engine_options
def use(name: str, role: str | None, as_json: bool) -> None:
    """Choose a model: your server's, an embedded one, or a GGUF file.

    \b
    Example:
      stoker models use ~/models/coder.gguf --role completion
    """
    result = request("USER:MODEL_USE", {"name": name, "role": role})
    if not print_if_raw(result, as_json):
        print_text(f"Saved in {result['userFile']}:")
        for key, value in result["settings"].items():
            print_text(f"  {key} = {value}")
