"""Loading the policies that apply, and merging them for one user. With none, this costs one `stat`."""

import os
import sys
import time
import typing
from pathlib import Path
from typing import TYPE_CHECKING

from stoker.base.account import Account
from stoker.base.errors import Forbidden, StokerError
from stoker.base.folders import entry_named
from stoker.base.hosts import origin_of, without_credentials
from stoker.base.policy.rules import Kind, Limit, Policy, PolicyResource
from stoker.base.textfile import read_text

if TYPE_CHECKING:
    from stoker.base.policy.document import PolicyDocument

# Not from platformdirs, which lets a user's environment move it.
SYSTEM_FOLDER = Path(
    {"win32": r"C:\ProgramData\stoker", "darwin": "/Library/Application Support/stoker"}.get(
        sys.platform, "/etc/stoker"
    )
)
_KINDS: tuple[Kind, ...] = typing.get_args(Kind)


def read_policy(
    own_file: Path | None, own_url: str, data_folder: Path, account: Account | None, *, may_sign_in: bool
) -> Policy:
    """The system's policy, with those that the user's settings name. `may_sign_in`: nobody has, and somebody could."""
    policy, files = Policy(), list(filter(None, [_system_file(), own_file]))
    if not (files or own_url):
        return policy
    from stoker.base.policy.cache import copy_path, read_copy
    from stoker.base.policy.document import parse_policy

    groups = account.groups if account else None
    urls = []
    for file in files:
        try:
            document = parse_policy(read_text(file).text, str(file))
        except StokerError as error:
            raise Forbidden(f"Nothing is allowed until the policy is mended. {error}") from None
        _join(policy, document, str(file), groups, may_sign_in, is_fetched=False)
        urls.append(document.url)
    for url in dict.fromkeys(filter(None, [*urls, own_url])):
        copy, shown = read_copy(copy_path(data_folder, url, account)), without_credentials(url)
        if copy is None or time.time() >= copy.due:
            policy.due.append(url)
        if copy:
            _join(policy, parse_policy(copy.text, shown), shown, groups, may_sign_in, is_fetched=True)
        else:
            policy.origins.append(shown)
            contact = "your administrator why it cannot be fetched"
            policy.limits.extend(Limit(kind, (), shown, contact, True, may_sign_in) for kind in _KINDS)
    return policy


def _system_file() -> Path | None:
    if not os.path.lexists(SYSTEM_FOLDER):
        return None
    if not os.access(SYSTEM_FOLDER, os.X_OK):
        raise Forbidden(f"{SYSTEM_FOLDER} may hold a policy, but cannot be read. Ask your administrator.")
    return entry_named(SYSTEM_FOLDER, "policy.toml")


def _join(
    policy: Policy,
    document: "PolicyDocument",
    origin: str,
    groups: tuple[str, ...] | None,
    may_sign_in: bool,
    *,
    is_fetched: bool,
) -> None:
    """`groups` is None for someone unknown, who might be in any group and so gets only what all of them get."""
    policy.origins.append(origin)
    names = {group.casefold() for group in groups or ()}
    own = [grant for name, grant in document.groups.items() if name.casefold() in names]
    for kind in _KINDS:
        of_all = [patterns for grant in document.groups.values() if (patterns := getattr(grant, kind)) is not None]
        of_own = [patterns for grant in own if (patterns := getattr(grant, kind)) is not None]
        lists = [tuple(dict.fromkeys(sum(of_own, ()))) if of_own else getattr(document, kind)]
        for patterns in lists + (of_all if groups is None else []):
            if patterns is not None:
                if kind == "hosts" and document.url and not is_fetched:
                    patterns = (*patterns, origin_of(document.url))
                until_sign_in = may_sign_in and bool(of_all)
                policy.limits.append(Limit(kind, patterns, origin, document.contact, is_fetched, until_sign_in))
    for grant in (*own, document):
        policy.questions.extend(question for question in grant.questions if question not in policy.questions)
        for resource in ("modules", "presets", "knowledge"):
            for name, text in getattr(grant, resource).items():
                getattr(policy, resource).setdefault(name, PolicyResource(text, origin))
