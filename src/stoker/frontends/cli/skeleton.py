"""`stoker test skeleton`."""

from pathlib import Path

import click

from stoker.frontends.cli.options import engine_options
from stoker.frontends.cli.requests import print_if_raw, request
from stoker.frontends.cli.terminal import print_aside, print_skipped, print_text


@click.command()
@click.argument("path", type=click.Path(path_type=Path, readable=False))
@click.option(
    "--framework",
    metavar="NAME",
    help="junit4, junit4-mockito, junit4-powermock, junit5, junit5-mockito, springboot-mockito or testng-mockito. "
    "By default, what the build has.",
)
@click.option("--write", is_flag=True, help="Write the test files. One that exists is never replaced.")
@engine_options
def skeleton(path: Path, framework: str | None, write: bool, as_json: bool) -> None:
    """Make test skeletons for a Java file or folder, with no model.

    \b
    Examples:
      stoker test skeleton src/main/java/shop/Orders.java
      stoker test skeleton src/main/java --framework junit5-mockito --write
    """
    result = request("TEST:SKELETONS", {"framework": framework, "offer": write}, path=str(path.absolute()))
    written = request("DIALOG:ACCEPT", {"editId": result["editId"]})["written"] if result["editId"] else []
    if print_if_raw(result | {"written": written}, as_json):
        return
    for each in result["skeletons"]:
        if write:
            print_text(each["path"])
        else:
            print_text(f"// {each['path']}\n{each['code']}" if path.is_dir() else each["code"].removesuffix("\n"))
    print_skipped(result["skipped"], show=print_aside)
    for message in dict.fromkeys(message for each in result["skeletons"] for message in each["missing"]):
        print_aside(message)
    if written:
        count = f"{len(written):,} test file{'s' * (len(written) > 1)}"
        print_aside(f"Written: {count}, with every test marked as unfinished. `stoker undo` takes it back.")
