"""`stoker test skeleton` and TEST:SKELETON: what a skeleton says, where it goes, and a user's templates."""

from pathlib import Path

import pytest

from kit.maven import pom
from kit.project import Project

ORDERS, TEST = "src/main/java/shop/Orders.java", "src/test/java/shop/OrdersTest.java"


@pytest.fixture
def shop(project):
    project.save("pom.xml", pom("junit5-mockito"))
    Project(project.root / "src/main/java").write(
        Path(__file__).with_name("skeleton_projects").joinpath("shop.txt").read_text()
    )
    return project


def test_a_skeleton_reads_as_a_developer_would_write_it(shop, stoker, snapshot):
    snapshot("skeleton-orders", stoker("test", "skeleton", ORDERS).out)
    snapshot("skeleton-reports", stoker("test", "skeleton", "src/main/java/shop/Reports.java").out)

    assert not (shop.root / "src/test").exists()


def test_writing_a_folder_keeps_the_tests_that_exist_and_can_be_undone(shop, stoker):
    mine = shop.save(TEST, "class OrdersTest { }\n")
    shop.save("src/main/java/shop/Broken.java", "package shop;\nclass Broken { int f( { } }\n")

    ran = stoker("test", "skeleton", ".", "--write")

    assert mine.read_text() == "class OrdersTest { }\n"
    assert "src/test/java/shop/ItemTest.java" in ran.out.splitlines()
    assert "its test file exists" in ran.err
    assert "syntax error at line 2" in ran.err
    assert "its test file exists" in stoker("test", "skeleton", ORDERS, "--write").complaint
    assert stoker("undo").status == 0
    assert list(shop.root.glob("src/test/**/*.java")) == [mine]


def test_bad_input_gets_one_line(shop, stoker, connect):
    shop.save("notes/a.txt", "text")
    shop.save("Empty.java", "// nothing\n")
    client = connect()
    causes = {
        "notes/a.txt": "not a Java file",
        "notes": "has no Java files",
        "Empty.java": "declares no class",
        "src/main/java/shop/Mailer.java": "no method with a body",
        "Missing.java": "Missing.java",
    }

    assert "junit5-mockito" in stoker("test", "skeleton", ORDERS, "--framework", "junit5-mokito").complaint
    for path, cause in causes.items():
        assert cause in client.attempt("TEST:SKELETONS", path=path)["msg"]


def test_unsaved_text_and_changed_files_are_seen(shop, connect):
    client, unsaved = connect(), "package shop;\nclass Orders { void f(Size size) { int half } }"

    assert "Size.SMALL" in client.attempt("TEST:SKELETON", path=ORDERS, content=unsaved)["code"]
    shop.save("src/main/java/shop/Size.java", "package shop;\npublic enum Size { TINY }\n")
    assert "Size.TINY" in client.attempt("TEST:SKELETON", path=ORDERS, content=unsaved)["code"]


def test_an_ignored_file_is_not_read_for_its_types(shop, connect):
    shop.save(".gitignore", "Size.java\n")

    assert "SMALL" not in connect().attempt("TEST:SKELETON", path=ORDERS)["code"]


def test_the_encoding_and_line_ends_of_a_source_change_nothing(project, connect):
    client, source = (
        connect(),
        "package p;\n// 计算订单的退款金额\npublic class A { public int 退款(int 金额) { return 0; } }\n",
    )
    made = set()
    for data in (source.encode(), source.replace("\n", "\r\n").encode("utf-8-sig"), source.encode("gbk")):
        project.save("p/A.java", data)
        made.add(client.attempt("TEST:SKELETON", path="p/A.java")["code"])

    assert len(made) == 1
    assert "int result = a.退款(金额);" in made.pop()


def test_a_class_of_another_module_is_found(project, connect):
    project.write("""
        //- api/src/main/java/api/Rates.java
        package api;
        public interface Rates { double of(int year); }
        //- app/src/main/java/app/Bill.java
        package app;
        import api.*;
        public class Bill { public double sum(Rates rates) { return rates.of(1); } }
    """)

    made = connect().attempt("TEST:SKELETON", path="app/src/main/java/app/Bill.java")

    assert made["path"] == "app/src/test/java/app/BillTest.java"
    assert "when(rates.of(anyInt())).thenReturn(1.0);" in made["code"]


def test_accessors_that_lombok_config_renames_are_not_guessed(project, connect):
    project.save("lombok.config", "lombok.accessors.fluent = true\n")
    project.save("p/A.java", "package p;\n@lombok.Data public class A { private int size; }\n")

    code = connect().attempt("TEST:SKELETON", path="p/A.java")["code"]

    assert "a.hashCode();" in code
    assert "getSize" not in code


def test_the_projects_template_wins_over_the_users_and_can_extend_the_built_in_one(shop, home, connect):
    def header(folder, name, text):
        template = f'{{% extends "builtin/{name}" %}}\n{{% block header %}}\n{text}\n{{% endblock %}}\n'
        Project(folder).save(f"templates/skeletons/{name}.java.jinja", template)

    def first_line(framework):
        return client.attempt("TEST:SKELETON", {"framework": framework}, path=ORDERS)["code"].partition("\n")[0]

    client = connect()
    header(home, "base", "// Mine: {{ class_name }}")
    assert first_line("junit4") == first_line("junit5-mockito") == "// Mine: OrdersTest"
    header(shop.root / ".stoker", "base", "// Ours")
    header(shop.root / ".stoker", "junit4", "// Java {{ java }}")
    assert (first_line("junit4"), first_line("junit5-mockito")) == ("// Java 17", "// Ours")


def test_a_template_may_be_written_from_nothing(shop, stoker):
    template = '{{ imports }}\n{% for test in tests[:1] %}@{{ type("org.acme.Spec") }} {{ test.name }}{% endfor %}'
    shop.save(".stoker/templates/skeletons/junit5-mockito.java.jinja", template)

    code = stoker("test", "skeleton", ORDERS).out

    assert "import org.acme.Spec;" in code
    assert code.endswith("@Spec testPlaceWithItemAndInt\n")


def test_a_faulty_template_is_named_with_its_line(shop, connect):
    client = connect()
    for fault in ("{% if %}", "{{ klass }}", "{{ type.__globals__.keys() }}", '{% include "../../pom.xml" %}'):
        shop.save(".stoker/templates/skeletons/junit5-mockito.java.jinja", f"// fine\n{fault}\n")

        assert "junit5-mockito.java.jinja, line 2," in client.attempt("TEST:SKELETON", path=ORDERS)["msg"]
