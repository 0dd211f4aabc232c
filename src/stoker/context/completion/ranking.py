"""How likely each name is at a slot: a log-linear model over the features, against "some other name"."""

from functools import cache, cached_property
from importlib import resources
from typing import Literal, NamedTuple

import numpy as np

from stoker.code.declarations import Declaration
from stoker.context.completion.call_statistics import CallStatistics
from stoker.context.completion.candidates import Candidate, candidates, later_on_the_line
from stoker.context.completion.features import FEATURES, Matrix, describe
from stoker.context.completion.slot import NameSlot

Situation = Literal["member", "plain", "line"]
"""After a dot; where a name stands by itself; or anywhere in the rest of the line."""


_UNSEEN = np.array(
    [name not in ("mentions", "unmentioned", "recent", "just_called", "same_call_here") for name in FEATURES]
)


class Ranked(NamedTuple):
    name: str
    declaration: Declaration
    probability: float
    is_member: bool
    """Of the slot's receiver."""
    unseen: float = 0
    """Its probability by what a model cannot see for itself: all but how this file has used it."""


class Ranking:
    def __init__(self, slot: NameSlot, earlier: "Ranking | None" = None) -> None:
        self.slot = slot
        is_same_line = earlier and earlier.slot.line_context is slot.line_context
        self._on_the_line: list[Ranked] | None = earlier._on_the_line if earlier and is_same_line else None

    @cached_property
    def statistics(self) -> CallStatistics:
        return CallStatistics(self.slot)

    @cached_property
    def here(self) -> list[Ranked]:
        """The names that could come next, the likeliest first."""
        return self._rank("member" if self.slot.is_member else "plain")

    @property
    def on_the_line(self) -> list[Ranked]:
        """The names that the rest of the line may call. They change little as it is typed, so are ranked once."""
        if self._on_the_line is None:
            self._on_the_line = self._rank("line")
        return self._on_the_line

    def described(self, situation: Situation) -> tuple[list[Candidate], Matrix]:
        return describe(self.slot, self.statistics, self._candidates(situation))

    def _candidates(self, situation: Situation) -> list[Candidate]:
        return list((later_on_the_line if situation == "line" else candidates)(self.slot, self.statistics).values())

    def _rank(self, situation: Situation) -> list[Ranked]:
        receiver = self.slot.receiver if situation != "line" else None
        if not self.slot.line_context.language or (receiver and receiver.is_foreign):
            return []
        everything = self._candidates(situation)
        found, features = describe(self.slot, self.statistics, everything)
        weights = _weights(situation)
        both = (_probabilities(features @ weights), _probabilities(features @ np.where(_UNSEEN, weights, 0)))
        ranked = [
            Ranked(one.name, one.declaration, probability, one.reach in ("member", "guessed_member"), unseen)
            for one, probability, unseen in zip(found, *both, strict=True)
        ]
        # A member that was not worth a close look must still be allowed.
        judged = {one.name for one in found}
        rest = (one for one in everything if one.reach == "member" and one.name not in judged)
        ranked += [Ranked(one.name, one.declaration, 0, True) for one in rest]
        return sorted(ranked, key=lambda one: -one.probability)


def _probabilities(scores: Matrix) -> list[float]:
    odds = np.exp(scores.clip(-30, 30))
    return list((odds / (odds.sum() + 1)).tolist())


@cache
def _weights(situation: Situation) -> Matrix:
    """`benchmarks/fit_ranking.py` writes the table."""
    header, *rows = map(str.split, resources.files(__package__).joinpath("weights.tsv").read_text("utf-8").splitlines())
    by_feature = {row[0]: float(row[header.index(situation)]) for row in rows}
    return np.array([by_feature[feature] for feature in FEATURES])
