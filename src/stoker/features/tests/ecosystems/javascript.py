"""Vitest and Jest, for JavaScript, TypeScript and Vue."""

import json
import posixpath
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path, PurePosixPath

from tree_sitter import Node

from stoker.code.nodes import child, field, first_part, flat, parts, text
from stoker.code.resolution.layout import join
from stoker.features.tests.ecosystems.ecosystem import Ecosystem
from stoker.features.tests.suite import ImportedName, Item
from stoker.features.tests.trial_run import MARK, RunResult, TrialRun, lcov_lines, read_report

_TEST_FILE = re.compile(r"(.+)\.(test|spec)\.[cm]?[jt]sx?")


class JavaScriptEcosystem(Ecosystem):
    frameworks = ("vitest", "jest")
    assertion_pattern = r"\b(expect|assert)\w*"
    disabled_pattern = r"\A(describe|suite|it|test)[\w.]*\.(skip|todo|only|fails|failing)\b"
    indent = "  "

    @cached_property
    def home(self) -> str:
        return self.folder_with("package.json")

    def default_framework(self) -> str:
        manifests = "".join(map(self.text_of, self.layout.above(str(self.source), "package.json")))
        named = re.search(r'"(vitest|jest|react-scripts|@vue/cli-plugin-unit-jest)"', manifests)
        if not named:
            self.warnings.append("package.json names no test runner. Add one: npm install --save-dev vitest")
        return "jest" if named and named[1] != "vitest" else "vitest"

    def default_path(self) -> str:
        """Its own test file; else one placed and named as the nearest test is."""
        stem, folder = self.source.stem, str(self.source.parent)
        tests = [
            (path, found) for path in self.other_tests if (found := _TEST_FILE.fullmatch(PurePosixPath(path).name))
        ]
        for path, found in tests:
            is_beside = join(posixpath.dirname(path).removesuffix("__tests__")) == join(folder)
            if found[1] == stem and (is_beside or f"{self.source.parent.name}/{stem}" in self.text_of(path)):
                return path
        extension, word = self.source.suffix.lower(), "test"
        if extension == ".vue":
            extension = ".ts" if re.search(r"<script[^>]*lang=.ts", self.subject.document.text) else ".js"
            word = "spec"
        if tests:
            example, word = tests[0][0], tests[0][1][2]
            if apart := re.match(rf"{re.escape(self.home)}/?(tests?|spec)(/unit)?/", example):
                folder = join(apart[0], *self.source.parent.relative_to(self.home).parts[1:])
            elif "__tests__/" in example:
                folder = join(folder, "__tests__")
        return join(folder, f"{stem}.{word}{extension}")

    async def skeleton(self) -> str:
        outline, code = self.subject.outline, self.subject.document.text
        module = posixpath.relpath(f"/{self.source}", posixpath.dirname(f"/{self.path}"))
        module = re.sub(r"\.tsx?$", "", module if module.startswith("../") else f"./{module}")
        names = [one.name for one in outline.symbols if one.visibility == "public" and one.kind != "type"]
        names = [name for name in names if name != outline.default_export and re.fullmatch(r"[\w$]+", name)]
        default = outline.default_export and re.sub(r"\W", "", outline.default_export.replace("default", ""))
        lines = []
        if self.framework == "vitest":
            lines.append("import { afterEach, beforeEach, describe, expect, it, test, vi } from 'vitest';")
        if outline.language == "vue":
            component = re.sub(r"(?:^|\W+)(\w)", lambda found: found[1].upper(), self.source.stem)
            lines += ["import { mount } from '@vue/test-utils';", f"import {component} from '{module}';"]
        elif re.search(r"\bmodule\.exports\b|^exports\.", code, re.MULTILINE):
            lines += [f"const {{ {', '.join(names)} }} = require('{module}');"] if names else []
        else:
            lines += [f"import {default} from '{module}';"] if default else []
            lines += [f"import {{ {', '.join(names)} }} from '{module}';"] if names else []
        return "\n".join(lines) + "\n"

    def items_of(self, node: Node) -> Iterable[Item]:
        inner = first_part(node)
        arguments = parts(field(inner, "arguments"))
        called = re.match(r"(describe|suite|it|test)\b", text(inner)) if len(arguments) > 1 else None
        if node.type == "import_statement" or re.fullmatch(r"require\([^()]*\)", text(field(inner, "value"))):
            yield Item("import", node, imported=tuple(_imported(node)) or (ImportedName(flat(node)),))
        elif called:
            title = arguments[0].children[-2] if len(arguments[0].children) == 3 else text(arguments[0]).strip("'\"`")
            body = child(arguments[-1], "statement_block")
            if called[1] in ("it", "test"):
                yield Item("test", node, title)
            else:
                yield Item("group" if body else "helper", node, title, body, self.items_in(body))
        else:
            yield Item("helper", node, text(field(node, "name") or field(inner, "name")))

    def numbered(self, name: str, number: int) -> str:
        return f"{name} ({number})"

    def is_reported_as(self, test: Item, reported: str) -> bool:
        """A parameterised test is reported with the placeholders in its title filled in."""
        marks = r"\\.|\$\{.*?\}"
        if re.match(r"[\w.]+\.(each|for)\b", test.text):
            marks += r"|%[\w#$]|\$[\w.]+"
        return bool(re.fullmatch(".*".join(map(re.escape, re.split(marks, test.name))), reported, re.DOTALL))

    async def run(self, trial: TrialRun) -> RunResult:
        home, results = self.root / self.home, trial.scratch / "results.json"
        file, subject = trial.place(self.root / self.tagged_path(MARK)), self.source.relative_to(self.home)
        if self.framework == "jest":
            command = [_package(home, "jest/bin/jest.js"), "--json", "--coverage", "--coverageReporters=lcovonly"]
            command += [f"--collectCoverageFrom={subject}", f"--coverageDirectory={trial.scratch}", "--runTestsByPath"]
        else:
            command = [_package(home, "vitest/vitest.mjs"), "run", "--reporter=json"]
            if _package(home, "@vitest/coverage-v8"):
                command += ["--coverage", "--coverage.reporter=lcovonly", "--coverage.reportOnFailure"]
                command += [f"--coverage.include={subject}", f"--coverage.reportsDirectory={trial.scratch / 'lines'}"]
        if not command[0]:
            return RunResult(f"{self.framework} is not installed: run `npm install`")
        _, output = await trial.execute(["node", *command, file, f"--outputFile={results}"], home)
        suites = json.loads(read_report(results) or "{}").get("testResults", [])
        failures: dict[str, str] = {}
        for test in (test for suite in suites for test in suite["assertionResults"]):
            if test["status"] in ("passed", "failed"):
                why = re.sub(r"(?m)^\s+at .*\n?", "", "\n".join(test["failureMessages"] or ())).strip()
                failures[test["title"]] = failures.get(test["title"]) or why
        unloaded = "\n".join(f"{file.name}: {suite['message']}" for suite in suites if suite.get("message"))
        lcov = next(trial.scratch.rglob("lcov.info"), None)
        return RunResult(unloaded or output, failures, lcov_lines(lcov, self.root / self.source) if lcov else None)


def _package(home: Path, name: str) -> str:
    found = (folder / "node_modules" / name for folder in (home, *home.parents))
    return next((str(path) for path in found if path.exists()), "")


def _imported(node: Node) -> Iterable[ImportedName]:
    end = ";" if text(node).endswith(";") else ""
    if node.type != "import_statement":
        target, value = field(first_part(node), "name"), flat(field(first_part(node), "value"))
        if target and target.type == "object_pattern":
            for part in parts(target):
                yield ImportedName("const { ", text(field(part, "value") or part), flat(part), f" }} = {value}{end}")
        else:
            yield ImportedName(flat(node), text(target))
        return
    keyword, source = "import type" if child(node, "type") else "import", f"from {text(field(node, 'source'))}{end}"
    for clause in parts(child(node, "import_clause")):
        if clause.type != "named_imports":
            yield ImportedName(f"{keyword} {flat(clause)} {source}", flat(clause).split()[-1])
            continue
        for part in parts(clause):
            yield ImportedName(f"{keyword} {{ ", flat(part).split()[-1], flat(part), f" }} {source}")
