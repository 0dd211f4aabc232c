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


_BY_CODE = {kind.code: kind for kind in StokerError.__subclasses__()}


def error_with_code(code: int, message: str) -> StokerError:
    """An error that came in a frame, as the class that the engine raised."""
    return _BY_CODE.get(code, StokerError)(message, code)


def unusable_path(error: OSError) -> BadRequest:
    """For an error that has a `filename`."""
    return BadRequest(f"{str(error.filename)[:200]} cannot be used: {error.strerror}. Check the path.")
