"""How much of a suggestion the user took, read from the edits that follow it.

The protocol has no word for a partial accept, and some editors do not report a whole one.
"""

from dataclasses import dataclass


@dataclass
class Uptake:
    suggestion_id: str
    uri: str
    before: str
    """The document up to the suggestion."""
    text: str
    after: str
    replaces: int
    """How much of `after` gives way to the whole of `text`."""
    taken: int = 0
    """Characters that came more than one at a time, and so were not typed."""
    _reached: int = 0

    def completes(self, document: str) -> bool:
        """Follow one change. True if it brought in the rest of the suggestion at once."""
        if not document.startswith(self.before):
            return False
        rest = document[len(self.before) :]
        is_whole = rest == self.text + self.after[self.replaces :]
        reached = len(self.text) if is_whole else len(rest) - len(self.after)
        if not is_whole and (reached < 0 or rest != self.text[:reached] + self.after):
            return False
        step, self._reached = reached - self._reached, reached
        if step > 1:
            self.taken += step
        return is_whole and step > 1
