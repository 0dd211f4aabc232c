"""JUnit and TestNG, under Maven or Gradle."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from tree_sitter import Node

from stoker.base.errors import BadRequest
from stoker.code import language_of
from stoker.code.nodes import flat
from stoker.features.tests.ecosystems.class_based import ClassBasedEcosystem
from stoker.features.tests.java.build import Build, build_of, test_path
from stoker.features.tests.java.skeletons import skeleton_of
from stoker.features.tests.suite import ImportedName, Item
from stoker.features.tests.trial_run import MARK, RunResult, TrialRun, junit_failures, read_xml

# They would refuse the copy for its name, its layout or its lack of a licence, and a formatter would rewrite sources.
_STYLE_CHECKS = ("rat", "license", "checkstyle", "spotless.check", "spotless.apply", "spring-javaformat", "formatter")


class JavaEcosystem(ClassBasedEcosystem):
    assertion_pattern = r"\b(assert\w*|verify\w*|expectThrows|fail|then|andExpect\w*)\b|\bexpected(Exceptions)?\s*="
    disabled_pattern = r"@(\w+\.)*(Disabled|Ignore)\b|@Test\s*\([^)]*\benabled\s*=\s*false"
    downloads = True
    test_annotation = r"@(\w+\.)*(Test|ParameterizedTest|RepeatedTest)\b"

    @cached_property
    def build(self) -> Build:
        return build_of(self.root, str(self.source))

    @cached_property
    def other_tests(self) -> list[str]:
        """Not those in the JVM's other languages, which are no examples to follow."""
        return [path for path in super().other_tests if language_of(path) is language_of(str(self.source))]

    def default_path(self) -> str:
        usual = test_path(str(self.source))
        return plural if (plural := usual.removesuffix(".java") + "s.java") in self.layout else usual

    def default_framework(self) -> str:
        return self.build.default_framework

    async def skeleton(self) -> str:
        try:
            skeleton = await skeleton_of(self.project, self.subject.document, self._chosen)
        except BadRequest:
            if self._chosen:
                raise
            return self.empty_file("")  # a model may know a way where the skeleton has none
        self.warnings += skeleton.missing
        return self.renamed(skeleton.code, self.class_name)

    def empty_file(self, draft: str) -> str:
        package = self.subject.outline.package
        return f"package {package};\n" if package else ""

    def subfolder(self, top: str) -> str:
        return self.subject.outline.package.replace(".", "/")

    def items_of(self, node: Node) -> Iterable[Item]:
        if node.type == "package_declaration":
            yield Item("header", node)
        elif node.type == "import_declaration":
            yield Item("import", node, imported=(ImportedName(flat(node), flat(node).rpartition(".")[2].strip(" *;")),))
        else:
            yield from super().items_of(node)

    async def run(self, trial: TrialRun) -> RunResult:
        if self.build.tool is None:
            return RunResult("there is no pom.xml or build.gradle above the code")
        path, code = self.trial_copy(trial.text)
        code = _with_plain_titles(code) if self.build.tool == "gradle" else code
        name, folder = trial.place(self.root / path, code).stem, self.build.folder
        for output in ("target/test-classes", "target/surefire-reports", "build/classes", "build/test-results"):
            trial.delete_afterwards(folder / output, f"**/*{MARK}*")
        if self.build.tool == "gradle":
            command = [self._wrapper("gradlew") or "gradle", "--console=plain", "test", "--tests", f"*{name}"]
            _, printed = await trial.execute(command, folder)
            results = trial.confinement.on_host(folder / "build/test-results/test")
            return RunResult(printed, junit_failures(results.glob(f"TEST-*{name}*.xml")))
        return await self._run_maven(trial, name)

    async def _run_maven(self, trial: TrialRun, name: str) -> RunResult:
        folder = top = self.build.folder
        while top != self.root and "<modules>" in self.text_of(self._pom_in(top.parent)):
            top = top.parent
        command = [self._wrapper("mvnw") or "mvn", "--batch-mode", "--quiet", "test", f"-Dtest={name}*"]
        command += ["-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false", "-Dmaven.test.failure.ignore"]
        command += ["-DskipTests=false", "-Dmaven.test.skip=false", *(f"-D{name}.skip" for name in _STYLE_CHECKS)]
        if top != folder:
            command += ["--projects", str(folder.relative_to(top)), "--also-make"]
        counts = trial.scratch / "jacoco.exec"
        if any("jacoco-maven-plugin" in self.text_of(self._pom_in(one)) for one in (folder, top)):
            command += ["jacoco:report", f"-Djacoco.destFile={counts}", f"-Djacoco.dataFile={counts}"]
        _, printed = await trial.execute(command, top)
        target = trial.confinement.on_host(folder / "target")
        failures = junit_failures(target.glob(f"surefire-reports/TEST-*{name}*.xml"))
        return RunResult(
            printed, failures, self._coverage(target / "site/jacoco/jacoco.xml") if counts.exists() else None
        )

    def _pom_in(self, folder: Path) -> str:
        return (folder / "pom.xml").relative_to(self.root).as_posix()

    def _wrapper(self, name: str) -> str:
        if os.name == "nt":
            name += ".bat" if name == "gradlew" else ".cmd"
        folders = (one for one in (self.build.folder, *self.build.folder.parents) if one.is_relative_to(self.root))
        return next((str(one / name) for one in folders if os.access(one / name, os.X_OK)), "")

    def _coverage(self, report: Path) -> dict[int, bool] | None:
        wanted = self.subject.outline.package.replace(".", "/"), self.source.name
        return {
            int(line.attrib["nr"]): line.get("ci") != "0"
            for package in read_xml(report).iter("package")
            for file in package.iter("sourcefile")
            if (package.get("name"), file.get("name")) == wanted
            for line in file.iter("line")
        } or None


def _with_plain_titles(code: str) -> str:
    """Gradle reports each round of a test by its title alone, such as "[1] 5", which does not say whose it is."""
    title = 'name = "{displayName}"'
    code = re.sub(r"@RepeatedTest\((\d+)\)", rf"@RepeatedTest(value = \1, {title})", code)
    return re.sub(
        r'@ParameterizedTest\b(\((?:"(?:\\.|[^"\\])*"|[^)"])*\))?',
        lambda found: f"@ParameterizedTest({title})" + "\n" * found[0].count("\n"),
        code,
    )
