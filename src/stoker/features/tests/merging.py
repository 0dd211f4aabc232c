"""Putting new tests into a test file by its syntax tree. Text is only ever inserted."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import count, takewhile

from tree_sitter import Node

from stoker.code.nodes import parts
from stoker.features.tests.ecosystems.ecosystem import Ecosystem
from stoker.features.tests.suite import ImportedName, Item, flattened, imports_in, of_kind

_Edit = tuple[int, int, str]


def with_unique_names(ecosystem: Ecosystem, draft: str, existing: str, taken: Collection[str] = ()) -> str:
    """A test that is there already is left out, and another of its name is renamed: a runner knows them by name."""
    old = ecosystem.tests_in(existing)
    names, known = {test.name for test in old} | set(taken), {test.words for test in old}
    edits = []
    for test in ecosystem.tests_in(draft):
        if test.words in known:
            edits.append((test.first_node.start_byte, test.node.end_byte, ""))
            continue
        name = test.name
        if name in names and isinstance(test.label, Node):
            name = next(new for n in count(2) if (new := ecosystem.numbered(test.name, n)) not in names)
            edits.append((*test.label.byte_range, name))
        names.add(name)
        known.add(test.words)
    return _edited(draft, edits)


def without_tests(ecosystem: Ecosystem, draft: str, names: Collection[str]) -> str:
    """Without these tests, and any group that they leave with none."""

    def removals(items: Sequence[Item]) -> Iterator[Item]:
        for item in items:
            tests = {test.name for test in of_kind([item], "test")}
            yield from [item] if tests and tests <= set(names) else removals(item.children)

    return without_items(draft, list(removals(ecosystem.read(draft))))


def pruned(ecosystem: Ecosystem, draft: str, names: Collection[str]) -> str:
    """Without these tests, and the helpers that only they used."""
    rest = without_tests(ecosystem, draft, names)
    while rest != draft:
        before, after = Counter(_words(draft)), Counter(_words(rest))
        orphans = [
            helper
            for helper in of_kind(ecosystem.read(rest), "helper")
            if before[name := helper.identifier] > after[name] == _words(helper.text).count(name) > 0
        ]
        draft, rest = rest, without_items(rest, orphans)
    return rest


def without_items(text: str, items: Sequence[Item]) -> str:
    source = text.encode()
    return _edited(text, [(len(source[: one.first_node.start_byte].rstrip()), one.node.end_byte, "") for one in items])


def merged(ecosystem: Ecosystem, existing: str, draft: str, skeleton: str = "") -> str:
    """`existing` with what `draft` adds, and the imports that this needs. Those of `skeleton` win over the draft's."""
    merger = _Merger(ecosystem, existing, draft)
    text = _edited(existing, merger.edits)
    drafted = {one.meaning: one for one in imports_in(merger.new)}
    wanted = [*(drafted.get(one.meaning, one) for one in imports_in(ecosystem.read(skeleton))), *drafted.values()]
    used = set(_words("\n".join(addition for _, _, addition in merger.edits)))
    return with_imports(ecosystem, text, [one for one in wanted if not one.name or one.name in used]) if used else text


def clashing_helpers(ecosystem: Ecosystem, existing: str, draft: str) -> list[str]:
    """The draft's helpers that are left out, since the file has others of their names."""
    return _Merger(ecosystem, existing, draft).clashing_helpers


class _Merger:
    def __init__(self, ecosystem: Ecosystem, existing: str, draft: str) -> None:
        self._ecosystem, self._source, self._draft = ecosystem, existing.encode(), draft.encode()
        self.new = flattened(ecosystem.read(draft))
        self.edits: list[_Edit] = []
        self.clashing_helpers: list[str] = []
        old, home = ecosystem.read(existing), None
        while namespaces := [item for item in (home.children if home else old) if item.kind == "namespace"]:
            home = namespaces[-1]
        new, main = self.new, _main_class(flattened(old))
        if ecosystem.has_one_class and main:
            own = _main_class(new)
            members = own.children if own else [item for item in new if item.kind in ("test", "helper")]
            self._add(main, main.children, members)
            new = [item for item in new if item.kind == "group" and item is not own]
        elif main:
            self._add(main, main.children, [item for item in new if ecosystem.is_method(item)])
            new = [item for item in new if not ecosystem.is_method(item)]
        self._add(home, flattened(old), new)

    def _add(self, parent: Item | None, old: Sequence[Item], new: Sequence[Item]) -> None:
        known, added = {item.name: item for item in old if item.kind in ("group", "helper", "ending")}, []
        for item in new:
            namesake = known.get(item.name)
            if namesake and namesake.kind == item.kind == "group":
                self._add(namesake, namesake.children, item.children)
            elif namesake and item.kind != "test":
                if item.kind == "helper" and namesake.words != item.words:
                    self.clashing_helpers.append(item.name)
            elif item.kind not in ("header", "import", "ending"):
                added.append(item)
        if added:
            self.edits.append(self._inside(parent, added) if parent else self._at_the_end(old, added))

    def _at_the_end(self, old: Sequence[Item], added: list[Item]) -> _Edit:
        gap = "\n\n\n" if self._ecosystem.language.indent_blocks else "\n\n"
        code = gap.join(self._reindented(item, "") for item in added)
        if ending := next((item for item in old if item.kind == "ending"), None):
            return ending.first_node.start_byte, ending.first_node.start_byte, code + gap
        ends = len(self._source) - len(self._source.rstrip(b"\n"))
        lead = gap[ends:] if self._source.strip() else ""
        return len(self._source), len(self._source), f"{lead}{code}\n"

    def _inside(self, parent: Item, added: list[Item]) -> _Edit:
        body = parent.body
        assert body
        outer, members = _margin(self._source, parent.node), parts(body)
        is_laid_out = members and members[0].start_point.row > parent.node.start_point.row
        margin = _margin(self._source, members[0]) if is_laid_out else outer + self._ecosystem.indent
        code = "\n\n" if body.named_children else "\n"
        code += "\n\n".join(margin + self._reindented(item, margin) for item in added)
        if self._ecosystem.language.indent_blocks:
            end = body.end_byte + len(self._source[body.end_byte :].partition(b"\n")[0])
            return end, end, code
        end = len(self._source[: body.end_byte - 1].rstrip())
        closes_apart = b"\n" in self._source[end : body.end_byte]
        return (end, end, code) if closes_apart else (end, body.end_byte - 1, f"{code}\n{outer}")

    def _reindented(self, item: Item, margin: str) -> str:
        """At another margin, but for the lines inside a string."""
        first = item.first_node
        old, at, lines = _margin(self._draft, first), first.start_byte, list[str]()
        for line in self._draft[at : item.node.end_byte].rstrip().split(b"\n"):
            node = item.node.descendant_for_byte_range(at - 1, at) if at > item.node.start_byte else None
            stays = not lines or not line.strip() or (node and "string" in node.type)
            lines.append(line.decode() if stays else margin + line.decode().removeprefix(old))
            at += len(line) + 1
        semicolon = ";" if item.node.type.endswith("_specifier") else ""  # C++ leaves it outside a class's node
        return "\n".join(lines) + semicolon


def _main_class(items: Sequence[Item]) -> Item | None:
    groups = [item for item in items if item.kind == "group"]
    return max(groups, key=lambda group: len(list(of_kind([group], "test"))), default=None)


def with_imports(ecosystem: Ecosystem, text: str, wanted: list[ImportedName]) -> str:
    items = ecosystem.read(text)
    old = [item for item in flattened(items) if item.kind == "import"]
    have = {one.name or one.head for one in imports_in(old)}
    have |= {item.name for item in flattened(items) if item.kind in ("helper", "group")}
    wildcards = {one.head for one in (*imports_in(old), *wanted) if one.head.endswith(".*;")}
    statements: dict[tuple[str, str], list[str]] = {}
    for one in wanted:
        if (one.name or one.head) not in have and one.head.removesuffix(f"{one.name};") + "*;" not in wildcards:
            have.add(one.name or one.head)
            statements.setdefault((one.head, one.tail), []).append(one.part)
    lines = [head + ", ".join(names) + tail for (head, tail), names in statements.items()]
    if not lines:
        return text
    source = text.encode()
    if not old:
        block = ecosystem.import_block(sorted(lines) if ecosystem.sorts_imports else lines)
        if headers := [item for item in items if item.kind == "header"]:
            return _edited(text, [_after(source, headers[-1].node, f"\n\n{block}")])
        start = items[0].first_node.start_byte if items else 0
        return _edited(text, [(start, start, block + ("\n\n\n" if ecosystem.language.indent_blocks else "\n\n"))])
    first_code = min((item.node.start_byte for item in flattened(items) if item.kind in ("test", "group")), default=0)
    old = [item for item in old if item.node.start_byte < first_code] or old
    edits = []
    for line in sorted(lines) if ecosystem.sorts_imports else lines:
        anchor, goes_after = _neighbour_of(line, old) if ecosystem.sorts_imports else (old[-1].node, True)
        written, gap = ecosystem.import_beside(line, anchor), "\n" + _margin(source, anchor)
        start = anchor.start_byte
        edits.append(_after(source, anchor, gap + written) if goes_after else (start, start, written + gap))
    return _edited(text, edits)


def _neighbour_of(line: str, imports: list[Item]) -> tuple[Node, bool]:
    """And whether the line goes after it. Projects order their groups in many ways, and sort only within each."""

    def similarity(item: Item) -> tuple[int, bool]:
        other = item.imported[0].head
        shared = takewhile(lambda pair: pair[0] == pair[1], zip(_words(line), _words(other), strict=False))
        return len(list(shared)), ("." in line) == ("." in other)  # Go's own packages have no dot

    most = max(map(similarity, imports))
    closest = [item for item in imports if similarity(item) == most]
    earlier = list(takewhile(lambda item: item.imported[0].head < line, closest))
    return (earlier[-1].node, True) if earlier else (closest[0].node, False)


def _words(code: str) -> list[str]:
    return re.findall(r"[\w$]+", code)


def _after(source: bytes, node: Node, addition: str) -> _Edit:
    end = len(source[: node.end_byte].rstrip())
    remark = re.match(rb"[ \t]*(//|#).*", source[end:])
    end += remark.end() if remark else 0
    return end, end, addition


def _margin(source: bytes, node: Node) -> str:
    line = source[node.start_byte - node.start_point.column : node.start_byte + 1]
    return line[: len(line) - len(line.lstrip(b" \t"))].decode()


def _edited(text: str, edits: Sequence[_Edit]) -> str:
    source = text.encode()
    for start, end, new in reversed(sorted(edits, key=lambda edit: edit[0])):  # noqa: C413  (equals keep their order)
        source = source[:start] + new.encode() + source[end:]
    return source.decode()
