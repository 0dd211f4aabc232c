"""What a Maven module declares, with what it inherits. Maven itself is not run."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from xml.etree import ElementTree

from stoker.base.errors import StokerError
from stoker.base.textfile import read_text

BOOT = "spring-boot"
_MOST_PARENTS = 10
_BOOT_BOMS = ("spring-boot-starter-parent", "spring-boot-dependencies")
_JAVA_PROPERTIES = (
    *("maven.compiler.testRelease", "maven.compiler.release", "maven.compiler.testSource", "maven.compiler.source"),
    "java.version",
)


@dataclass
class BuildFacts:
    """What a build's files say, as they write it."""

    java: str = ""
    libraries: dict[str, str] = field(default_factory=dict)
    """Versions by artifact name; empty where none is given. `BOOT` has the version of Spring Boot."""
    problem: str = ""


def read_pom(file: Path) -> BuildFacts:
    try:
        return _declared_by(_lineage(file))
    except (StokerError, ElementTree.ParseError) as error:
        return BuildFacts(problem=f"{file.name} cannot be read ({error}), so its libraries are unknown. Mend it.")


@lru_cache(maxsize=32)
def _declared_by(poms: tuple[ElementTree.Element, ...]) -> BuildFacts:
    declared = BuildFacts()
    properties = {entry.tag: (entry.text or "").strip() for pom in poms[::-1] for entry in pom.findall("properties/*")}

    def value(written: str | None) -> str:
        filled = (written or "").strip()
        for _ in range(5):  # properties may refer to each other, also in a circle
            filled = re.sub(r"\$\{([^}]*)\}", lambda found: properties.get(found[1], ""), filled)[:200]
        return filled

    def listed(*paths: str) -> dict[str, str]:
        entries = (entry for pom in poms[::-1] for path in paths for entry in pom.findall(path))
        return {value(entry.findtext("artifactId")): value(entry.findtext("version")) for entry in entries}

    managed = listed("parent", "dependencyManagement/dependencies/dependency")
    for artifact, version in listed("dependencies/dependency").items():
        bom = managed.get(f"{artifact.partition('-')[0]}-bom", "")
        declared.libraries[artifact] = version or managed.get(artifact) or bom
    if boot := next((managed[name] for name in _BOOT_BOMS if name in managed), None):
        declared.libraries[BOOT] = boot
    settings = [
        plugin.findtext(f"configuration/{name}")
        for pom in poms
        for plugin in pom.findall("build//plugin[artifactId='maven-compiler-plugin']")
        for name in ("testRelease", "release", "testSource", "source")
    ]
    declared.java = next(filter(None, map(value, [*settings, *map(properties.get, _JAVA_PROPERTIES)])), "")
    return declared


def _lineage(file: Path) -> tuple[ElementTree.Element, ...]:
    """The pom, then its parents as far as they are in the project or in Maven's local repository."""
    poms = [_parsed(read_text(file, file.name).text)]
    while len(poms) <= _MOST_PARENTS and (parent := poms[-1].find("parent")) is not None:
        group, artifact, version = (parent.findtext(name, "").strip() for name in ("groupId", "artifactId", "version"))
        near = file.parent / parent.findtext("relativePath", "..").strip()
        fetched = Path.home().joinpath(".m2/repository", *group.split("."), artifact, version)
        for candidate in (near / "pom.xml" if near.is_dir() else near, fetched / f"{artifact}-{version}.pom"):
            try:
                pom = _parsed(read_text(candidate).text)
            except (StokerError, ElementTree.ParseError):
                continue
            if pom.findtext("artifactId", "").strip() == artifact:
                poms.append(pom)
                file = candidate
                break
        else:
            break
        if artifact in _BOOT_BOMS:
            break  # what Spring Boot brings is known by its version
    return tuple(poms)


@lru_cache(maxsize=32)
def _parsed(text: str) -> ElementTree.Element:
    # Maven knows HTML's entities, which turn up in developers' names.
    root = ElementTree.fromstring(re.sub(r"&(?!lt;|gt;|amp;)\w+;", "", text.lstrip()))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root
