"""The framework and the versions come from the pom or the Gradle files."""

import pytest

GRID = """\
package p;
import java.util.*;
public class Grid {
    interface Source { int next(); }
    public Grid(Source source) {}
    public void f(int[][] a, Map<String, List<Long>> m) {}
}
"""
JUNIT4, JUNIT5 = "junit:junit:4.13.2", "org.junit.jupiter:junit-jupiter:5.10.5"
BOOT_TEST = "org.springframework.boot:spring-boot-starter-test:"


def pom(*libraries, more="", name="app"):
    return f"<project><artifactId>{name}</artifactId>{more}{dependencies(*libraries)}</project>"


def dependencies(*libraries):
    return f"<dependencies>{''.join(f'<dependency>{named(each)}</dependency>' for each in libraries)}</dependencies>"


def named(library):
    group, artifact, version = library.split(":")
    return f"<groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>"


def boot(version):
    return pom(
        BOOT_TEST, more=f"<parent>{named(f'org.springframework.boot:spring-boot-starter-parent:{version}')}</parent>"
    )


@pytest.fixture
def skeleton(project, connect):
    """The skeleton of a class in the module `app`, under just these build files."""
    client, saved = connect(), []
    project.save("app/src/main/java/p/Grid.java", GRID)

    def make(files, framework=None):
        for file in saved:
            file.unlink()
        saved[:] = [project.save(name, text) for name, text in files.items()]
        return client.attempt("TEST:SKELETON", {"framework": framework}, path="app/src/main/java/p/Grid.java")

    return make


def test_the_default_framework(skeleton):
    catalogue = """
        [versions]
        mockito = "5.2.0"
        [libraries]
        junit-api = "org.junit.jupiter:junit-jupiter-api:5.9.0"
        mockito-core = { module = "org.mockito:mockito-core", version.ref = "mockito" }
        powermock = "org.powermock:powermock-module-junit4:2.0.9"
        [bundles]
        testing = ["junit-api", "mockito-core"]
    """
    managed = f"<dependencyManagement>{dependencies('org.mockito:mockito-core:4.0.0')}</dependencyManagement>"
    cases = [
        ("junit5-mockito", {}),
        ("junit5", {"app/pom.xml": pom(JUNIT4, JUNIT5)}),
        ("junit4", {"app/pom.xml": pom(JUNIT4, more=f"{managed}<!-- {dependencies(JUNIT5)} -->")}),
        ("junit4-mockito", {"app/pom.xml": boot("2.1.0.RELEASE")}),
        ("springboot-mockito", {"app/pom.xml": boot("2.7.18")}),
        ("junit4", {"app/build.gradle": f"dependencies {{\n testImplementation '{JUNIT4}'\n // api '{JUNIT5}'\n}}"}),
        ("testng-mockito", {"app/build.gradle": "testCompile group: 'org.testng', name: 'testng', version: '7.5'"}),
        (
            "junit5",
            {"app/build.gradle.kts": "", "build.gradle.kts": f'subprojects {{ testImplementation("{JUNIT5}") }}'},
        ),
        ("junit5-mockito", {"app/build.gradle": "api libs.bundles.testing", "gradle/libs.versions.toml": catalogue}),
        ("springboot-mockito", {"app/build.gradle": f"testImplementation '{BOOT_TEST[:-1]}'"}),
    ]

    assert [skeleton(files)["framework"] for _, files in cases] == [framework for framework, _ in cases]


def test_versions_are_inherited_and_decide_what_is_used(skeleton):
    def under_maven(java, mockito):
        properties = f"<properties><jdk>{java}</jdk><mockito>{mockito}</mockito></properties>"
        compiler = (
            "<artifactId>maven-compiler-plugin</artifactId><configuration><source>${jdk}</source></configuration>"
        )
        managed = f"<dependencyManagement>{dependencies('org.mockito:mockito-core:${mockito}')}</dependencyManagement>"
        return {
            "pom.xml": pom(
                JUNIT5, name="all", more=f"{managed}<build><plugins><plugin>{compiler}</plugin></plugins></build>"
            ),
            "app/pom.xml": pom("org.mockito:mockito-core:", more=f"<parent>{named('x:all:1')}</parent>{properties}"),
        }

    def under_gradle(java, mockito):
        return {
            "gradle.properties": f"mockitoVersion={mockito}",
            "build.gradle": f"allprojects {{ sourceCompatibility = JavaVersion.VERSION_{java.replace('.', '_')} }}",
            "app/build.gradle": f'testImplementation "{JUNIT5}", "org.mockito:mockito-core:$mockitoVersion"',
        }

    for build in (under_maven, under_gradle):
        old, new = skeleton(build("1.8", "3.3.3"))["code"], skeleton(build("9", "3.4.0"))["code"]
        assert "int[][] a = {{1}};" in old
        assert 'm = Collections.singletonMap("key", Collections.singletonList(1L));' in old
        assert 'm = Map.of("key", List.of(1L));' in new
        assert ("initMocks" in old, "openMocks" in old, "openMocks" in new) == (True, False, True)


def test_a_parent_in_mavens_local_repository_is_read(project, home, connect):
    project.save("pom.xml", pom(more=f"<parent>{named('com.acme:base:2')}<relativePath/></parent>"))
    project.save("src/main/java/p/Grid.java", GRID)
    parent = home / ".m2/repository/com/acme/base/2/base-2.pom"
    parent.parent.mkdir(parents=True)
    parent.write_text(pom(JUNIT4, name="base"))

    client = connect(HOME=str(home), USERPROFILE=str(home))

    assert client.attempt("TEST:SKELETON", path="src/main/java/p/Grid.java")["framework"] == "junit4"


def test_a_project_without_mockito_gets_none_or_is_told_what_to_add(skeleton):
    build = {"app/pom.xml": pom(JUNIT4)}

    plain, mocked = skeleton(build), skeleton(build, "junit4-mockito")
    (gradle,) = skeleton({"app/build.gradle": f"testImplementation '{JUNIT4}'"}, "junit4-mockito")["missing"]

    assert "mock" not in plain["code"].lower()
    assert plain["missing"] == []
    (advice,) = mocked["missing"]
    assert "<artifactId>mockito-core</artifactId>\n  <version>4.11.0</version>" in advice  # 5 needs Java 11
    assert gradle.endswith('build.gradle:\ntestImplementation("org.mockito:mockito-core:4.11.0")')


def test_a_pom_is_read_in_its_encoding_and_a_broken_one_is_named(skeleton):
    text = '<?xml version="1.0" encoding="GBK"?>\r\n' + pom(JUNIT4, more="<name>订单服务</name>")

    assert skeleton({"app/pom.xml": text.encode("gbk")})["framework"] == "junit4"
    assert skeleton({"app/pom.xml": pom(JUNIT4).encode("utf-8-sig")})["framework"] == "junit4"
    assert "pom.xml cannot be read" in skeleton({"app/pom.xml": "<project>"})["missing"][0]
