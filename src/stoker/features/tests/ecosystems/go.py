"""Go's own `testing`."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from tree_sitter import Node

from stoker.base.errors import StokerError
from stoker.code.imports.layout import join
from stoker.code.nodes import child, field, first_part, flat, parts, text, unquoted
from stoker.features.tests.ecosystems.ecosystem import Ecosystem
from stoker.features.tests.suite import Imported, Item, every
from stoker.features.tests.trial import MARK, Report, Trial, read_report

_OWN_FRAMES = re.compile(r"(?m)^(testing\.|panic\(|created by ).*\n\t.*\n?|^\ngoroutine \d+ .*\n")


class Go(Ecosystem):
    frameworks = ("testing",)
    assertion = (
        r"\b(?!fmt\b|err\b)\w+\.(Errorf|Fatalf?|Fail(Now)?)\(|\b[tb]\.Error\(|\b(assert|require)\.\w+"
        r"|\.\w*(Assert|Check|Equal|Expect|NoErr|O[Kk]|Require)\w*\(t,"
    )
    switched_off = r"\bt\.Skip(Now|f)?\("
    sorts_imports = True
    indent = "\t"

    def usual_path(self) -> str:
        return str(self.source.with_name(f"{self.source.stem}_test.go"))

    @property
    def scope(self) -> str:
        return str(self.source.parent)

    async def skeleton(self) -> str:
        package, home = self.subject.outline.package, self.folder_with("go.mod")
        module = re.search(r"(?m)^module\s+(\S+)", self.text_of(join(home, "go.mod")))
        if module and self._is_outside(self.text_of(self.path)):
            own = join(module[1], str(self.source.parent.relative_to(home)))
            return f'package {package}_test\n\nimport (\n\t"testing"\n\n\t"{own}"\n)\n'
        return f'package {package}\n\nimport "testing"\n'

    def blank(self, draft: str) -> str:
        return f"package {self.subject.outline.package}{'_test' * self._is_outside(draft)}\n"

    def _is_outside(self, tests: str) -> bool:
        return bool(re.search(rf"(?m)^package {self.subject.outline.package}_test\b", tests))

    def rivals(self) -> list[str]:
        """From the disk, since a batch may have written one just now."""
        texts = []
        for file in (self.root / self.source).parent.glob("*_test.go"):
            with suppress(StokerError):
                texts.append(self.call.read(str(file)).text)
        return texts

    def items_of(self, node: Node) -> Iterable[Item]:
        name = field(node, "name")
        if node.type == "package_clause":
            yield Item("header", node)
        elif node.type == "import_declaration":
            listed = child(node, "import_spec_list")
            for spec in parts(listed or node):
                yield Item("import", spec if listed else node, imported=(Imported(flat(spec), _bound_by(spec)),))
        elif name and node.type == "function_declaration":
            yield Item("test" if re.match(r"Test(?!Main$)", text(name)) else "helper", node, name)
        elif name:
            yield Item("helper", node, f"{text(name)}/{flat(field(node, 'receiver'))}")
        else:
            yield Item("helper", node, text(field(first_part(node), "name")))

    def import_block(self, lines: list[str]) -> str:
        return f"import {lines[0]}" if len(lines) == 1 else "import (\n\t" + "\n\t".join(lines) + "\n)"

    def import_beside(self, line: str, neighbour: Node) -> str:
        return line if neighbour.type == "import_spec" else f"import {line}"

    async def run(self, trial: Trial) -> Report:
        """An overlay stands in for the test file, so nothing is put into the project."""
        copy, profile = self.root / self.variant(MARK), trial.scratch / "profile"
        replaced = {str(self.root / self.path): "", str(copy): str(trial.place(trial.scratch / copy.name))}
        overlay = trial.place(trial.scratch / "overlay.json", json.dumps({"Replace": replaced}))
        names = "|".join(test.name for test in every(self.read(trial.text), "test"))
        options = ["-json", "-count=1", f"-overlay={overlay}", f"-coverprofile={profile}", f"-run=^({names})$"]
        _, output = await trial.execute(["go", "test", *options, "."], (self.root / self.source).parent)
        said, failures = defaultdict[str, str](str), {}
        for line in output.splitlines():
            event = {"Output": f"{line}\n"}
            with suppress(ValueError):
                event = json.loads(line) if line.startswith("{") else event
            name = event.get("Test", "").partition("/")[0]
            said[name] += re.sub(r"^\s*(===|---) .*\n", "", event.get("Output", ""))
            if name and name == event["Test"] and event["Action"] in ("pass", "fail"):
                failures[name] = (
                    "" if event["Action"] == "pass" else _OWN_FRAMES.sub("", said[name]).strip() or "it failed"
                )
        return Report(said[""], failures, self._lines(read_report(profile)))

    def _lines(self, profile: str) -> dict[int, bool] | None:
        lines: dict[int, bool] = {}
        for first, last, hits in re.findall(
            rf"/{re.escape(self.source.name)}:(\d+)\.\d+,(\d+)\.\d+ \d+ (\d+)", profile
        ):
            for line in range(int(first), int(last) + 1):
                lines[line] = lines.get(line, False) or int(hits) > 0
        return lines or None


def _bound_by(spec: Node) -> str:
    name = text(field(spec, "name")) or re.sub(r"[/.]v\d+$", "", unquoted(field(spec, "path"))).rpartition("/")[2]
    return name if name.isidentifier() and name != "_" else ""
