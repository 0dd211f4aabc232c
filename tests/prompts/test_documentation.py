import ast
import doctest
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import stoker.prompts
from stoker.prompts import Builder, load_module

MANUAL = Path(__file__).parents[2] / "docs/prompts.md"
TEXT = MANUAL.read_text("utf-8")
PACKAGE = Path(stoker.prompts.__file__).parent


def example(language):
    return re.search(rf"(?s)```{language}\n(.*?)```", TEXT)[1]


def test_the_python_examples_run():
    manual = doctest.testfile(str(MANUAL), module_relative=False, encoding="utf-8", optionflags=doctest.ELLIPSIS)
    for failed, attempted in manual, doctest.testmod(stoker.prompts):
        assert attempted and not failed


@pytest.mark.parametrize("line", example("sh").splitlines())
def test_the_command_lines_run(stoker, line):
    ran = stoker(*shlex.split(line)[1:])
    assert ran.status == 0 and ran.out


def test_the_markdown_module_loads():
    builder = Builder()
    load_module(builder, example("markdown"), "money")
    money = builder.build("general-assistant", {"team": "payments"}).sections[-1]
    assert (money.name, money.priority, money.short) == ("money", 32, "Keep amounts in cents.")


def test_the_table_has_each_module_with_its_priority_and_keys():
    for module in Builder().modules:
        row = re.search(rf"(?m)^\| `{module.name}` \| {module.priority} \|.*", TEXT)[0]
        assert all(f"`{key}`" in row for key in module.keys)


def test_type_checkers_see_the_names_that_are_exported():
    imports = ast.walk(ast.parse((PACKAGE / "__init__.py").read_text("utf-8")))
    typed = [node.asname for node in imports if isinstance(node, ast.alias) and node.asname]
    assert sorted(typed) == sorted(stoker.prompts.__all__)
    assert [getattr(stoker.prompts, name).__name__ for name in typed] == typed


def imported_by(program):
    probe = f"import sys; before = set(sys.modules); {program}; print(*set(sys.modules) - before)"
    return set(subprocess.check_output([sys.executable, "-c", probe], text=True).split())


def test_the_library_stands_alone_and_imports_nothing_heavy():
    loaded = imported_by("from stoker.prompts import *; compress(Builder().build('code-assistant'), 500)")
    outside = {name for name in loaded if name != "stoker" and not name.startswith("stoker.prompts")}
    assert {name.partition(".")[0] for name in outside} <= sys.stdlib_module_names
    assert not outside & {"dataclasses", "pathlib", "asyncio", "subprocess", "difflib", "importlib.metadata"}


def test_the_errors_come_without_the_builder():
    assert "stoker.prompts.builder" not in imported_by("import stoker.prompts.errors")
