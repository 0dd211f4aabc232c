"""What every request passes on its way to its handler."""

from contextlib import suppress
from typing import TypeVar

from stoker.base.errors import StokerError
from stoker.call import Call

C = TypeVar("C", bound=Call)

# A command has its family's feature unless it is named, so a new one is covered from the start.
# What only stops, undoes or lists the user's own things is always open.
_FEATURES: dict[str, str | None] = {
    "TALK": "chat",
    "CODE": "edit",
    "INLINECHAT": "edit",
    "GIT": "commit",
    "RAG": "search",
    "SQL": "sql",
    "TEST": "test",
    "AGENT": "agent",
    "PROMPT": "prompt",
    **dict.fromkeys(("CODE:COMPLETE", "CODE:CONTEXT"), "completion"),
    **dict.fromkeys(("CODE:EXPLAIN", "CODE:DEBUG"), "chat"),
    **dict.fromkeys(("CODE:CHECK", "GIT:REVIEW", "GIT:DISMISS"), "review"),
    "DIALOG:RETRY": "edit",
    "USER:KNOWLEDGE_ADD": "knowledge",
    **dict.fromkeys(("TALK:LIST", "TALK:HISTORY", "TALK:RENAME", "TALK:DELETE", "TALK:CLEAR")),
    **dict.fromkeys(("CODE:OUTLINE", "INLINECHAT:GET_FUNC_RANGE", "RAG:STATUS")),
    **dict.fromkeys(("GIT:LANG_LIST", "GIT:REPOSITORY_STATUS", "GIT:COMMIT_HOOK", "SQL:SOURCE_DELETE")),
    **dict.fromkeys(("TEST:BATCH_LIST", "TEST:BATCH_CANCEL", "TEST:BATCH_DELETE", "AGENT:APPROVE")),
}
# These mend what keeps a policy from being fetched, so they never wait for one.
_MENDING = ("USER:VERSION", "USER:SETTINGS", "USER:LOGIN", "USER:LOGOUT", "USER:STATUS", "USER:LOGIN_CHANGED")


def feature_of(command: str) -> str | None:
    return _FEATURES.get(command, _FEATURES.get(command.partition(":")[0]))


async def admit(call: C, command: str) -> C:
    """Refuse a feature that the policy does not allow. Gives the call to go on with, under the current policy."""
    if feature := feature_of(command):
        call = await call.with_current_policy()
        call.configuration.policy.check_feature(feature)
    elif command.startswith("USER:") and command not in _MENDING:
        with suppress(StokerError):  # these report on the policy, and say for themselves what is wrong with it
            call = await call.with_current_policy()
    return call
