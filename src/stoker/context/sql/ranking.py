"""Ranking tables for a question.

A query joins tables that lie near each other. So a table counts for the words that it has, and for those that the
tables around it have: by foreign key, by a column named after it, or by a shared schema or prefix.
"""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations, pairwise

from stoker.code import terms
from stoker.databases.schema import Schema, Table

_NAME, _COMMENT, _COLUMN, _KEY_COLUMN = 1.0, 0.9, 0.55, 0.3
_NEARNESS = (1.0, 0.8, 0.6)
_FAMILY_NEARNESS, _LARGEST_FAMILY = 0.6, 30
_OWN_SHARE = 0.35
_SEEDS, _JOINED = 60, 4
_STOP_WORDS = frozenset(
    terms.words_in(
        """a an the of in on at to for from by with and or not no is are was were be been do does did has have had what
        which who whose whom how many much where when that those these this there their its it all each every any some
        me we us show list find give return tell get please than more most less least greater also both either but as
        they them average maximum minimum total number count distinct different descending ascending sorted ordered
        查询 统计 列出 所有 每个 哪些 多少 什么"""
    )
)


class TableRanker:
    def __init__(self, schema: Schema) -> None:
        self._tables = schema.tables
        self._postings: dict[str, dict[int, float]] = defaultdict(dict)
        for number, table in enumerate(schema.tables):
            for word, weight in _words_of(table).items():
                self._postings[word][number] = weight
        self._families: dict[object, list[int]] = defaultdict(list)
        for number, table in enumerate(schema.tables):
            self._families[_family(table)].append(number)
        self._links = self._find_links()

    def rank(self, question: str, first: Sequence[Table] = ()) -> list[Table]:
        """Every table, the likeliest first. Those that join the best ones follow them at once."""
        weights = self._word_weights(question)
        own: dict[int, float] = defaultdict(float)
        for word, word_weight in weights.items():
            for number, weight in self._postings[word].items():
                own[number] += word_weight * weight
        for number in own:  # of two with the same words, the one whose name has no others
            named = set(terms.words_in(_short_name(self._tables[number])))
            own[number] *= 0.8 + 0.4 * len(named & weights.keys()) / max(1, len(named))
        seeds = sorted(own, key=lambda number: -own[number])[:_SEEDS]
        scores: dict[int, float] = {}
        for number in {near for seed in seeds for near in self._neighbours(seed)}:
            around = self._neighbours(number)
            covered = sum(word_weight * _best(self._postings[word], around) for word, word_weight in weights.items())
            scores[number] = (1 - _OWN_SHARE) * covered + _OWN_SHARE * own.get(number, 0)
        best = sorted(scores, key=lambda number: (-scores[number], number))
        order = [*(self._tables.index(table) for table in first), *best[:_JOINED]]
        pairs = combinations(order[: len(first) + _JOINED], 2)
        order += [step for start, end in pairs for step in self._join_path(start, end)]
        return [self._tables[number] for number in dict.fromkeys([*order, *best, *range(len(self._tables))])]

    def _word_weights(self, question: str) -> dict[str, float]:
        """Rarer words weigh more. Two words may be one in a name, and one may be two."""
        parts = [part for name in terms.identifiers(question) for part in terms.split(name)]
        words = dict.fromkeys(terms.words_in(question), 1.0)
        words |= {word: 0.15 for word in words if word in _STOP_WORDS}
        for first, second in pairwise(parts):
            words.setdefault(_joined(first, second), 0.8)
        for word in parts:
            for other in _synonyms(word):
                words.setdefault(terms.stem(other), 0.5)
        total = len(self._tables)
        return {
            word: weight * math.log(1 + total / len(self._postings[word]))
            for word, weight in words.items()
            if word in self._postings
        }

    def _neighbours(self, number: int) -> dict[int, float]:
        family = self._families[_family(self._tables[number])]
        near = dict.fromkeys(family, _FAMILY_NEARNESS) if len(family) <= _LARGEST_FAMILY else {}
        links = self._links[number]
        # A hub such as `users` is next to everything, which says nothing.
        far = (second for first in links if len(self._links[first]) <= _LARGEST_FAMILY for second in self._links[first])
        near |= dict.fromkeys(far, _NEARNESS[2]) | dict.fromkeys(sorted(links)[: 4 * _LARGEST_FAMILY], _NEARNESS[1])
        return near | {number: _NEARNESS[0]}

    def _join_path(self, start: int, end: int) -> list[int]:
        """The tables of a join path of up to three steps."""
        if end in self._links[start]:
            return []
        if shared := sorted(self._links[start] & self._links[end]):
            return shared[:2]
        for first in sorted(self._links[start]):
            if both := self._links[first] & self._links[end]:
                return [first, min(both)]
        return []

    def _find_links(self) -> list[set[int]]:
        """Many schemas declare no keys, so `customer_id` counts as one to `customers` or `t_customer`."""
        numbers = {(table.schema.lower(), table.name.lower()): number for number, table in enumerate(self._tables)}
        by_ending = defaultdict(list)
        for number, table in enumerate(self._tables):
            by_ending[table.schema, tuple(terms.words(_short_name(table)))].append(number)
        links: list[set[int]] = [set() for _ in self._tables]
        for number, table in enumerate(self._tables):
            others = [numbers.get((key.schema.lower(), key.table.lower())) for key in table.foreign_keys]
            for words in (terms.words(column.name) for column in table.columns if not table.foreign_keys):
                named = by_ending.get((table.schema, words[:-1]), []) if words[-1:] == ("id",) else []
                in_family = [other for other in named if _family(self._tables[other]) == _family(table)]
                others += in_family or (named if len(named) == 1 else [])
            for other in others:
                if other is not None and other != number:
                    links[number].add(other)
                    links[other].add(number)
        return links


def _words_of(table: Table) -> dict[str, float]:
    keys = {name for key in table.foreign_keys for name in key.columns}
    fields = [(_NAME, _short_name(table)), (_COMMENT, table.comment), (_COLUMN, f"{table.schema} {table.name}")]
    fields += [
        (_KEY_COLUMN if column.name in keys else _COLUMN, f"{column.name} {column.comment}") for column in table.columns
    ]
    found: dict[str, float] = {}
    for weight, text in sorted(fields):
        parts = [part for name in terms.identifiers(text) for part in terms.split(name)]
        found |= dict.fromkeys(terms.words_in(text), weight)
        found |= {_joined(first, second): weight for first, second in pairwise(parts)}
        found |= {"=" + _singular(word): weight for word in parts if len(word) > 5}
    return found


def _joined(first: str, second: str) -> str:
    return f"={first}{_singular(second)}"


def _singular(word: str) -> str:
    return re.sub(r"ies$", "y", word).removesuffix("s")


def _synonyms(word: str) -> list[str]:
    """What a column is likely to be called when a question has this word."""
    if re.fullmatch(r"(1[89]|20)\d\d", word):
        return ["year", "date"]
    return next((names.split() for pattern, names in _SYNONYMS.items() if re.fullmatch(pattern, word)), [])


_SYNONYMS = {
    r"(old|young)(er|est)?": "age birth",
    r"(heav|light)\w*|weigh\w*": "weight",
    r"(tall|short)(er|est)": "height",
    r"cheap\w*|expensive|costs?": "price cost",
    r"(earli|lat)(er|est)|recent\w*": "date time",
    r"(fe)?males?|wom[ae]n|men": "sex gender",
    r"people": "person population",
    r"nations?": "country",
}


def _best(weights: dict[int, float], around: dict[int, float]) -> float:
    return max((weights[number] * nearness for number, nearness in around.items() if number in weights), default=0)


def _family(table: Table) -> tuple[str, str]:
    return table.schema, table.name[: len(table.name) - len(_short_name(table))].lower()


def _short_name(table: Table) -> str:
    """Without a module's prefix: `sales__order`, `sys_user`, `t_user`."""
    return re.sub(r"^(.+__|[A-Za-z]{1,3}_)(?=.)", "", table.name)
