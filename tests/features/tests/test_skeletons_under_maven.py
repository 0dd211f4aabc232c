"""Skeletons are compiled and run by Maven, against each framework's real libraries."""

import os
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from kit.bytecode import public_classes, uncalled
from kit.maven import LIBRARIES, LOMBOK, parent_pom, pom
from kit.outside import program
from kit.project import Project

pytestmark = pytest.mark.timeout(600)  # the first run fetches the libraries

UNFINISHED = re.compile(r'@(Disabled|Ignore)\("Unfinished[^"]*"\)|\(enabled = false, description = "Unfinished[^"]*"\)')


def sources(name):
    return Path(__file__).with_name("skeleton_projects").joinpath(f"{name}.txt").read_text("utf-8")


def add_module(project, name, build, code):
    project.save(f"{name}/pom.xml", re.sub(r"(?<=<artifactId>)[^<]+", name, build, count=1))
    Project(project.root / name / "src/main/java").write(code)


def maven(project, goal):
    project.save("pom.xml", parent_pom(file.parent.name for file in project.root.glob("*/pom.xml")))
    quick = {"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}
    command = [program("mvn"), "--batch-mode", "--quiet", goal]
    done = subprocess.run(command, cwd=project.root, env=os.environ | quick, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-4000:]


def finish(test, **assertions):
    """Leave a copy beside it as a developer would finish it. Surefire turns on Java's own `assert`."""
    code = UNFINISHED.sub("", test.read_text("utf-8")).replace(test.stem, f"Finished{test.stem}")
    for name, condition in assertions.items():
        code, count = re.subn(rf"(?s)(void {name}\(.*?)// TODO: assert[^\n]*", rf"\1assert {condition};", code)
        assert count == 1, code
    test.with_name(f"Finished{test.name}").write_text(code, "utf-8")


def outcomes(module):
    """The names of the tests that passed, and of those that were skipped."""
    passed, skipped = set(), set()
    for report in module.glob("target/surefire-reports/TEST-*.xml"):
        for case in ElementTree.parse(report).iter("testcase"):
            name = f"{case.get('classname').rpartition('.')[2]}.{case.get('name')}"
            (passed if case.find("skipped") is None else skipped).add(name)
    return passed, skipped


def test_each_template_is_its_builds_default_and_runs_with_stubs_that_work(project, stoker):
    for framework in LIBRARIES:
        is_spring = framework.startswith("spring")
        code = sources("shop") + sources("beans") * is_spring
        add_module(project, framework, pom(framework, more=(LOMBOK,) * is_spring), code)

    made = stoker("test", "skeleton", ".", "--write", "--json").json["skeletons"]

    assert {(each["path"].partition("/")[0], each["framework"]) for each in made} == {(it, it) for it in LIBRARIES}
    assert not any(each["missing"] for each in made)
    for framework in LIBRARIES:
        tests = project.root / framework / "src/test/java"
        finish(tests / "shop/ItemTest.java", testGetName="result == null")
        if "mock" in framework:
            stubs_statics = framework not in ("junit4-mockito", "testng-mockito")  # they have Mockito 4
            placed = f"result.total().intValue() == 1 && result.serial() == {1 if stubs_statics else 42}"
            finish(tests / "shop/OrdersTest.java", testPlaceWithString=placed, testTotal="result == 3")
            finish(tests / "shop/ReportsTest.java", testInStock="result == 1")
    finish(project.root / "springboot-mockito/src/test/java/beans/PricesTest.java", testQuote="result == 3")
    finish(project.root / "springboot-mockito/src/test/java/beans/GreeterTest.java", testGreet="result == 9")
    maven(project, "test")

    for framework in LIBRARIES:
        passed, skipped = outcomes(project.root / framework)
        assert all(name.startswith("Finished") for name in passed), "an unfinished test passed"
        assert "FinishedItemTest.testGetName" in passed
        assert "OrdersTest.testTotal" in skipped or framework == "testng-mockito"  # which reports no disabled test
        if "mock" in framework:
            assert {"FinishedOrdersTest.testPlaceWithString", "FinishedReportsTest.testInStock"} <= passed
    passed, _ = outcomes(project.root / "springboot-mockito")
    assert {"FinishedPricesTest.testQuote", "FinishedGreeterTest.testGreet"} <= passed


JAVA_8 = """\
//- old/Grid.java
package old;
import java.util.*;
public class Grid {
    public Grid(Source source) {}
    public void f(int[][] a, Map<String, List<Long>> m) {}
    public void g(Set<? extends Number> numbers, Map.Entry<String, List<String>[]> entry, Optional<Source> source) {}
}
//- old/Source.java
package old;
public interface Source { int next(); }
"""


def test_awkward_classes_compile_and_have_every_public_method_called(project, stoker):
    modules = {
        "mocks": (pom("junit5-mockito", more=(LOMBOK,)), sources("awkward")),
        "plain": (pom("junit5", more=(LOMBOK,)), sources("awkward")),
        "java-8": (pom("junit4", java=8), JAVA_8),
    }
    for name, (build, code) in modules.items():
        add_module(project, name, build, code)

    assert stoker("test", "skeleton", ".", "--write").status == 0
    maven(project, "test-compile")

    for name in modules:
        target = project.root / name / "target"
        classes = public_classes(target / "classes")
        missed = {each: methods for each, methods in uncalled(classes, target / "test-classes").items() if methods}
        assert len(classes) >= (1 if name == "java-8" else 40)
        assert missed == {}
