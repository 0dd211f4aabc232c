"""Giving placeholders values, since a database plans only what is complete."""

import re
from collections.abc import Mapping, Sequence

from stoker.databases.schema import Schema, Table, literal

_PLACEHOLDER = re.compile(
    r"""[#$]\{\s*([^},\s]+)[^}]*\}|'(?:[^']|'')*'|"[^"]*"|`[^`$]*`|--.*|(?s:/\*.*?\*/)|(?<![:\w]):([A-Za-z_]\w*)|(\?(?![|&]|\s*')|\$\d+)"""
)
_SAMPLES = {
    r"\[\]$|^json": "{}",
    r"^time(tz)?\b": "00:00:01",
    "^(date|timestamp)": "2024-01-01",
    "^uuid": "00000000-0000-0000-0000-000000000001",
    "^(inet|cidr)": "192.0.2.1",
}
# Elsewhere a `${name}` is a direction or a whole clause, which a query can do without.
_WANTS_VALUE = re.compile(r"(?i)([-+*/=<>(,_.]|\b(select|by|where|and|or|on|having|like|between|when|then|else))\s*$")


class Placeholders:
    """MyBatis's `#{name}` and `${name}`, `:name`, `$1`, and `?` by its place. One name has one value in every query."""

    def __init__(self, schema: Schema, given: Mapping[str, str]) -> None:
        self._types: dict[str, str] = {}
        self._schema = schema
        self.values = dict(given)

    def know(self, tables: Sequence[Table]) -> None:
        self._types |= {
            column.name.lower(): column.choices or column.type for table in tables for column in table.columns
        }

    def names_in(self, sql: str) -> set[str]:
        marks = [found[1] or found[2] or found[3] for found in _PLACEHOLDER.finditer(sql)]
        return {*filter(None, marks), "?" * marks.count("?")}

    def filled(self, sql: str) -> str:
        marks = iter(range(1, len(sql) + 2))

        def fill(found: re.Match[str]) -> str:
            if not any(found.groups()):  # a string, in which MyBatis replaces `${name}` too
                return re.sub(
                    r"\$\{\s*([^}\s]+)\s*\}",
                    lambda inner: self.values.setdefault(inner[1], "1").replace("'", "''"),
                    found[0],
                )
            name, before = (
                found[1] or found[2] or found[3][1:] or str(next(marks)),
                sql[max(0, found.start() - 200) : found.start()],
            )
            is_count = re.search(r"(?i)\b(limit|offset|top|first|next|interval)\s+(\S+\s*,\s*)?$", before)
            sample = "1" * bool(_WANTS_VALUE.search(before)) if found[0][:2] == "${" else self._sample(before)
            is_offset = is_count and (is_count[1].lower() == "offset" or re.match(r"\s*,", sql[found.end() :]))
            value = self.values.setdefault(name, "0" if is_offset else "10" if is_count else sample)
            if found[0].startswith("${") or (is_count and value.isdecimal()):
                return value
            return literal(value, self._schema.kind)

        return _PLACEHOLDER.sub(fill, sql)

    def _sample(self, before: str) -> str:
        """By the type of the column that was named last. As a string, `1` does for numbers too."""
        kind = next(
            (self._types[word] for word in reversed(re.findall(r"\w+", before.lower())) if word in self._types), ""
        )
        choice = re.match(r"(?i)enum\s*\('([^']*)", kind)
        return (
            choice[1]
            if choice
            else next((value for pattern, value in _SAMPLES.items() if re.search(pattern, kind.lower())), "1")
        )
