"""Go's own `testing`."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from tree_sitter import Node

from stoker.services.testgen.ecosystems.ecosystem import Ecosystem
from stoker.services.testgen.suite import Imported, Item, every
from stoker.services.testgen.trial import MARK, Report, Trial, read_report
from stoker.syntax.nodes import child, field, first_part, flat, parts, text, unquoted


class Go(Ecosystem):
    frameworks = ("testing",)
    assertion = r"\b(?!fmt\b|err\b)\w+\.(Errorf|Fatalf?|Fail(Now)?)\(|\b[tb]\.Error\(|\b(assert|require)\.\w+"
    sorts_imports = True
    indent = "\t"

    def usual_path(self) -> str:
        return str(self.source.with_name(f"{self.source.stem}_test.go"))

    async def skeleton(self) -> str:
        return f'package {self.subject.outline.package}\n\nimport "testing"\n'

    def blank(self, draft: str) -> str:
        package = self.subject.outline.package
        return f"package {package}{'_test' * bool(re.search(rf'(?m)^package {package}_test', draft))}\n"

    def rivals(self) -> list[str]:
        return [path for path in self.other_tests if path.rpartition("/")[0] == self.path.rpartition("/")[0]]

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
        else:
            yield Item("helper", node, "" if name else text(field(first_part(node), "name")))

    def import_block(self, lines: list[str]) -> str:
        return f"import {lines[0]}" if len(lines) == 1 else "import (\n\t" + "\n\t".join(lines) + "\n)"

    def import_beside(self, line: str, neighbour: Node) -> str:
        return line if neighbour.type == "import_spec" else f"import {line}"

    async def run(self, trial: Trial) -> Report:
        """An overlay stands in for the test file, so nothing is put into the project."""
        file, profile = trial.place(trial.scratch / f"{MARK}_test.go"), trial.scratch / "profile"
        replaced = {str(self.root / self.path): "", str(self.root / self.variant(MARK)): str(file)}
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
                failures[name] = "" if event["Action"] == "pass" else said[name].strip() or "it failed"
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
