"""The secrets that answers have quoted. An answer comes back as an earlier turn, with no key there to tell by.

They are kept on disk, for as long as a conversation can be continued, but only as hashes.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from stoker.models.privacy.scanner import Span
from stoker.models.privacy.values import is_distinctive
from stoker.storage.database import SqliteStore, StorageFailed

_MIGRATIONS = ("create table quotes (start text, lead integer, length integer, digest text primary key)",)
_START = 2  # characters that are kept in the clear, so that only a few places in a text need hashing
_LEAD = 16


class QuotedSecrets(SqliteStore):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / "quotes.sqlite", _MIGRATIONS, lambda notice: None)
        self._digests: dict[str, dict[tuple[int, int], set[str]]] = defaultdict(lambda: defaultdict(set))
        self.load()

    def load(self) -> None:
        """Another process may have added some."""
        for start, lead, length, digest in self._execute("select * from quotes") if self._path.exists() else ():
            self._digests[start][lead, length].add(digest)

    def add(self, secret: str, before: str) -> None:
        """A plain word such as `root` is known again only after the same words as it came `before`."""
        lead = "" if is_distinctive(secret) else before.rpartition("\n")[2][-_LEAD:] or "\n"
        digest = _digest(lead + secret)
        self._digests[secret[:_START]][len(lead), len(secret)].add(digest)
        # Even one that is known here is stored, since clearing the history deletes the file.
        with suppress(StorageFailed):  # then the history cannot keep the answer either
            row = secret[:_START], len(lead), len(secret), digest
            self._execute("insert or ignore into quotes values (?, ?, ?, ?)", *row)

    def places_in(self, text: str) -> Iterator[Span]:
        text = f"\n{text}"
        for start, sizes in self._digests.items():
            at = 0
            while (at := text.find(start, at + 1)) > 0:
                for (lead, length), digests in sizes.items():
                    if lead <= at and _digest(text[at - lead : at + length]) in digests:
                        yield at - 1, at - 1 + length


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()
