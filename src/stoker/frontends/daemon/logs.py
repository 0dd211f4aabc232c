"""The daemon's log. It names commands and places in Stoker's own source, and never quotes what a client sent."""

import logging
import traceback
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any

from stoker.frontends.daemon.address import LOG_FILE

_FILE_BYTES = 2**20
_OLD_FILES = 2


class _Discreet(logging.Formatter):
    def formatException(self, ei: Any) -> str:
        """Without the exception's message, which may hold code or a key."""
        places = (f"  {frame.filename}:{frame.lineno} in {frame.name}" for frame in traceback.extract_tb(ei[2]))
        return "\n".join([*places, ei[0].__name__])


def log_to_file(folder: Path) -> None:
    handler = RotatingFileHandler(folder / LOG_FILE, maxBytes=_FILE_BYTES, backupCount=_OLD_FILES, encoding="utf-8")
    handler.setFormatter(_Discreet("%(asctime)s %(message)s"))
    logging.raiseExceptions = False  # a full disk must not fail a request
    logger = logging.getLogger("stoker")
    logger.addHandler(handler)
    logger.setLevel(min(logger.level or logging.INFO, logging.INFO))
