"""`stoker test batch`, and the commands about its jobs."""

from pathlib import Path

import click

from stoker.frontends.cli.options import engine_options, model_options
from stoker.frontends.cli.requests import print_if_raw, request, uses_daemon
from stoker.frontends.cli.terminal import discard_typed_ahead, format_table, format_time, print_aside, print_text
from stoker.frontends.rpc.link import Data

framework_option = click.option("--framework", metavar="NAME", help="Use this one instead of the project's.")
run_option = click.option(
    "--run", is_flag=True, help="Build and run the model's tests in the sandbox, and keep those that pass."
)
_detach_option = click.option("--detach", is_flag=True, help="Leave it to the daemon, and return at once.")


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--skeletons", is_flag=True, help="Write Java skeletons, with no model.")
@click.option("--include", multiple=True, metavar="PATTERN", help="Only files that match, as in .gitignore.")
@click.option("--exclude", multiple=True, metavar="PATTERN", help="No files that match.")
@click.option("--into", type=click.Path(path_type=Path), metavar="FOLDER", help="Put the tests here.")
@click.option(
    "--on-clash",
    type=click.Choice(["skip", "merge", "keep-both"], case_sensitive=False),
    default="skip",
    show_default=True,
    help="Where the test file exists.",
)
@framework_option
@run_option
@_detach_option
@model_options
def batch(
    folder: Path, into: Path | None, on_clash: str, detach: bool, dry_run: bool, as_json: bool, **options: object
) -> int:
    """Write tests for every source file of a folder. `stoker undo` takes them all back.

    \b
    Example:
      stoker test batch src/main/java --skeletons --exclude '*Dto.java'
    """
    data = options | {"into": into and str(into.absolute()), "onClash": on_clash, "dryRun": dry_run}
    try:
        return _show(request("TEST:BATCH_CREATE", data | _waiting(detach), path=str(folder.absolute())), as_json)
    except KeyboardInterrupt:
        print_aside("\nStopped. What is written stays. To go on, see `stoker test jobs` and `stoker test resume`.")
        raise
    finally:
        discard_typed_ahead()


@click.command()
@click.argument("job_id", metavar="[JOB]", required=False)
@engine_options
def jobs(job_id: str | None, as_json: bool) -> None:
    """List this project's batches, or show the files of one.

    \b
    Example:
      stoker test jobs
    """
    result = request("TEST:BATCH_LIST", {"jobId": job_id})
    if job_id:
        _show(result["jobs"][0], as_json)
    elif not print_if_raw(result, as_json):
        rows = [(j["jobId"], format_time(j["time"]), j["folder"], j["state"], _counted(j)) for j in result["jobs"]]
        print_text(format_table(("job", "started", "folder", "state", "files"), rows))


@click.command()
@click.argument("job_id", metavar="JOB")
@_detach_option
@engine_options
def resume(job_id: str, detach: bool, as_json: bool) -> int:
    """Go on with a batch that was stopped, and try its failed files again.

    \b
    Example:
      stoker test resume 3f9a1c20
    """
    return _show(request("TEST:BATCH_RESUME", {"jobId": job_id} | _waiting(detach)), as_json)


@click.command()
@click.argument("job_id", metavar="JOB")
@engine_options
def cancel(job_id: str, as_json: bool) -> None:
    """Stop a batch. What it has written stays.

    \b
    Example:
      stoker test cancel 3f9a1c20
    """
    _show(request("TEST:BATCH_CANCEL", {"jobId": job_id}), as_json)


@click.command()
@click.argument("job_id", metavar="JOB")
@engine_options
def delete(job_id: str, as_json: bool) -> None:
    """Forget a batch. Its tests stay.

    \b
    Example:
      stoker test delete 3f9a1c20
    """
    print_if_raw(request("TEST:BATCH_DELETE", {"jobId": job_id}), as_json)


COMMANDS = (batch, jobs, resume, cancel, delete)


def _waiting(detach: bool) -> Data:
    if detach and not uses_daemon():
        raise click.UsageError("--detach needs the daemon, which is switched off.")
    return {"wait": not detach}


def _show(job: Data, as_json: bool) -> int:
    if not print_if_raw(job, as_json):
        if rows := [
            (f["state"], f["path"], f["testPath"], f["reason"]) for f in job["files"] if f["state"] != "waiting"
        ]:
            print_text(format_table(("state", "file", "tests", "notes"), sorted(rows)))
        more = f" Go on with `stoker test resume {job['jobId']}`." * (job["state"] in ("cancelled", "interrupted"))
        print_text(f"Job {job['jobId']} ({job['state']}): {_counted(job)}.{more}")
    return int(bool(job.get("counts", {}).get("failed")))


def _counted(job: Data) -> str:
    return ", ".join(f"{number} {state}" for state, number in job["counts"].items() if number or state != "waiting")
