"""Failures that a user can act on. Each message is one line: the cause, then the remedy."""


class StokerError(Exception):
    """A failure with its protocol code."""

    code = 500

    def __init__(self, message: str, code: int | None = None) -> None:
        super().__init__(" ".join(message.split("\n")))
        if code is not None:
            self.code = code


class BadRequest(StokerError):
    code = 400


class Unauthorized(StokerError):
    code = 401


class Forbidden(StokerError):
    code = 403


class NotFound(StokerError):
    code = 404


class Stale(StokerError):
    code = 409


class TooLarge(StokerError):
    code = 413


class Unconfirmed(StokerError):
    """The user has to agree first, to what the message's first sentence says."""

    code = 428


class Busy(StokerError):
    code = 429


class Cancelled(StokerError):
    code = 499


class UpstreamFailed(StokerError):
    """A model, a server or another program failed."""

    code = 502


class TimedOut(StokerError):
    code = 504
