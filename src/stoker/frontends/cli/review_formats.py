"""A review as other programs want it."""

import json
import re
from collections.abc import Callable
from urllib.parse import quote as url_quote

from stoker import __version__
from stoker.frontends.cli.findings import summary_of
from stoker.frontends.rpc.link import Data
from stoker.prompts.quoting import quote

_SARIF_LEVELS = {"error": "error", "warning": "warning", "info": "note"}
_GITLAB_SEVERITIES = {"error": "critical", "warning": "major", "info": "info"}


def markdown(result: Data) -> str:
    blocks = ["# Review", summary_of(result)]
    for title, findings in (
        ("Findings", result["findings"]),
        ("Set apart: the quoted code is not there", result["unanchored"]),
    ):
        if findings:
            blocks.append(f"## {title}")
        for one in findings:
            place = f"{one['path']}:{one['line']}" if one["line"] else one["path"]
            blocks += [f"### {_plain(place)}: {one['severity']}, {one['class']}", _plain(one["message"])]
            blocks += [quote(one["diff"], language="diff") if one["diff"] else quote(one["quote"])]
    for title, files in (("Not reviewed", result["unreviewed"]), ("Skipped", result["skipped"])):
        if files:
            blocks += [f"## {title}", "\n".join(f"- {_plain(one['path'])}: {_plain(one['reason'])}" for one in files)]
    return "\n\n".join(blocks)


def sarif(result: Data) -> str:
    """Version 2.1.0. What was not reviewed makes the run unsuccessful."""
    notes = [("error", one, f"Not reviewed: {one['reason']}") for one in result["unreviewed"]]
    notes += [("note", one, f"Skipped: {one['reason']}") for one in result["skipped"]]
    notes += [
        ("warning", one, f"Set apart, as its code is not there: {one['message']}") for one in result["unanchored"]
    ]
    notifications = [
        {"level": level, "message": _sarif_text(text), "locations": [{"physicalLocation": _artifact(one)}]}
        for level, one, text in notes
    ]
    rules = [{"id": kind} for kind in sorted({one["class"] for one in result["findings"]})]
    run = {
        "tool": {"driver": {"name": "Stoker", "version": __version__, "rules": rules}},
        "columnKind": "utf16CodeUnits",
        "invocations": [{"executionSuccessful": not result["unreviewed"], "toolExecutionNotifications": notifications}],
        "results": list(map(_sarif_result, result["findings"])),
    }
    return _json({"version": "2.1.0", "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "runs": [run]})


def gitlab(result: Data) -> str:
    """Its code-quality report. That has no place for what was not reviewed, so such a file is an issue too."""

    def issue(path: str, line: int, name: str, severity: str, text: str, fingerprint: str) -> Data:
        described = {"description": text, "check_name": name, "fingerprint": fingerprint, "severity": severity}
        return described | {"location": {"path": path, "lines": {"begin": line}}}

    issues = [
        issue(one["path"], one["line"], one["class"], _GITLAB_SEVERITIES[one["severity"]], one["message"], one["id"])
        for one in result["findings"]
    ]
    for number, one in enumerate(result["unreviewed"]):
        issues.append(
            issue(one["path"], 1, "not-reviewed", "major", f"Not reviewed: {one['reason']}", f"{one['path']}#{number}")
        )
    return _json(issues)


FORMATS: dict[str, Callable[[Data], str]] = {"markdown": markdown, "sarif": sarif, "gitlab": gitlab}


def _sarif_result(finding: Data) -> Data:
    start, end = finding["range"]
    region = {"startLine": start["line"] + 1, "startColumn": start["character"] + 1}
    region |= {"endLine": end["line"] + 1, "endColumn": end["character"] + 1}
    replacements = [{"deletedRegion": region, "insertedContent": {"text": finding["fix"]}}]
    result = {
        "ruleId": finding["class"],
        "level": _SARIF_LEVELS[finding["severity"]],
        "message": _sarif_text(finding["message"]),
        "locations": [{"physicalLocation": _artifact(finding) | {"region": region}}],
        "partialFingerprints": {"stoker/v1": finding["id"]},
    }
    if finding["fix"]:
        result["fixes"] = [{"artifactChanges": [_artifact(finding) | {"replacements": replacements}]}]
    return result


def _sarif_text(text: str) -> Data:
    """In which brackets would make a link."""
    return {"text": re.sub(r"[\[\]]", r"\\\g<0>", text) if "](" in text else text}


def _artifact(one: Data) -> Data:
    return {"artifactLocation": {"uri": url_quote(one["path"], errors="replace"), "uriBaseId": "%SRCROOT%"}}


def _plain(text: str) -> str:
    """A model's words must not become a link, an image, HTML, a mention or a merge request's /command."""
    return re.sub(r"[\\`*_\[\]<>#@|~&]|^[-+/=]", r"\\\g<0>", " ".join(text.split()))


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)
