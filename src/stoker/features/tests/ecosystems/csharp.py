"""xUnit and NUnit, under `dotnet test`."""

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import PurePosixPath

from tree_sitter import Node

from stoker.code.imports.layout import by_nearness, join
from stoker.code.nodes import field, flat
from stoker.features.tests.ecosystems.classes import InOneClass
from stoker.features.tests.suite import Imported, Item
from stoker.features.tests.trial import Report, Trial, read_xml


class CSharp(InOneClass):
    frameworks = ("xunit", "nunit")
    assertion = r"\b\w*Assert\.\w+|\.(Should\w*|Verify\w*|Received)\b|\bExpectedResult\s*="
    switched_off = r"\b(Fact|Theory)\s*\([^)]*\bSkip\s*=|[\[,]\s*Ignore\s*[(\]]"
    test_mark = r"[\[,]\s*(Fact|Theory|Test|TestCase|TestCaseSource)\b"

    @cached_property
    def _projects(self) -> list[PurePosixPath]:
        files = (path for path in self.call.view().files if path.lower().endswith(".csproj"))
        return [PurePosixPath(path) for path in by_nearness(str(self.source), files)]

    @cached_property
    def _own_project(self) -> PurePosixPath | None:
        return next((project for project in self._projects if self.source.is_relative_to(project.parent)), None)

    @cached_property
    def _test_project(self) -> PurePosixPath | None:
        found = [one for one in self._projects if re.search("(?i)xunit|nunit", self.text_of(str(one)))]
        own = self._own_project.name if self._own_project else ""
        return next((one for one in found if own in self.text_of(str(one))), found[0] if found else None)

    def usual_framework(self) -> str:
        return "nunit" if self._test_project and "nunit" in self.text_of(str(self._test_project)).lower() else "xunit"

    def usual_path(self) -> str:
        own = self._own_project.parent if self._own_project else PurePosixPath()
        folder = str(self._test_project.parent) if self._test_project else f"{own}.Tests" if own.name else "tests"
        if not self._test_project:
            self.warnings.append(f"There is no test project. Make one: dotnet new {self.framework} -o {folder}")
        for path in self.other_tests:
            if PurePosixPath(path).stem in (f"{self.source.stem}Test", f"{self.source.stem}Tests"):
                return path
        return join(folder, str(self.source.parent.relative_to(own)), f"{self.source.stem}Tests.cs")

    async def skeleton(self) -> str:
        package = self.subject.outline.package
        usings = ["System", "NUnit.Framework" if self.framework == "nunit" else "Xunit", *filter(None, [package])]
        return "".join(f"using {name};\n" for name in sorted(usings)) + f"\npublic class {self.class_name}\n{{\n}}\n"

    def blank(self, draft: str) -> str:
        package = self.subject.outline.package
        return f"namespace {package}.Tests\n{{\n}}\n" if package else ""

    def items_of(self, node: Node) -> Iterable[Item]:
        if node.type == "using_directive":
            yield Item("import", node, imported=(Imported(flat(node)),))
        elif node.type == "namespace_declaration":
            yield Item("namespace", node, body=field(node, "body"), children=self.items_in(field(node, "body")))
        elif node.type == "file_scoped_namespace_declaration":
            yield Item("header", node)
        else:
            yield from super().items_of(node)

    async def run(self, trial: Trial) -> Report:
        if not self._test_project:
            return Report("there is no test project")
        path, code = self.as_trial(trial.text)
        name, results = trial.place(self.root / path, code).stem, trial.scratch / "results.trx"
        command = [
            "dotnet",
            "test",
            self.root / self._test_project,
            "--nologo",
            "--filter",
            f"FullyQualifiedName~{name}",
        ]
        _, output = await trial.execute([*command, "--logger", f"trx;LogFileName={results}"], self.root)
        return Report(
            output,
            {
                result.get("testName", "").rpartition(f"{name}.")[2]: (
                    "" if result.get("outcome") == "Passed" else result.findtext(".//{*}Message") or "it failed"
                )
                for result in read_xml(results).findall(".//{*}UnitTestResult")
                if result.get("outcome") != "NotExecuted"
            },
        )
