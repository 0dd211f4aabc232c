"""How each language's tests are laid out, read and run."""

from stoker.base.errors import BadRequest
from stoker.context.target import File
from stoker.features.tests.ecosystems.cpp import CppEcosystem
from stoker.features.tests.ecosystems.csharp import CSharpEcosystem
from stoker.features.tests.ecosystems.ecosystem import Ecosystem
from stoker.features.tests.ecosystems.go import GoEcosystem
from stoker.features.tests.ecosystems.java import JavaEcosystem
from stoker.features.tests.ecosystems.javascript import JavaScriptEcosystem
from stoker.features.tests.ecosystems.python import PythonEcosystem
from stoker.index.project import Project

ECOSYSTEMS: dict[str, type[Ecosystem]] = {
    "java": JavaEcosystem,
    "python": PythonEcosystem,
    **dict.fromkeys(("javascript", "typescript", "tsx", "vue"), JavaScriptEcosystem),
    "go": GoEcosystem,
    **dict.fromkeys(("c", "cpp"), CppEcosystem),
    "csharp": CSharpEcosystem,
}


def ecosystem_of(project: Project, subject: File, framework: str | None) -> Ecosystem:
    path = subject.document.path
    kind = ECOSYSTEMS.get(subject.outline.language)
    if kind is None:
        languages = "Java, Python, JavaScript, TypeScript, Vue, Go, C, C++ or C#"
        raise BadRequest(f"Tests cannot be written for {path}. Name a file in {languages}.")
    if not (project.root / path).is_relative_to(project.root):
        raise BadRequest(f"{path} is outside the project. Run this in its own project.")
    if framework and kind.frameworks and framework.lower() not in kind.frameworks:
        raise BadRequest(f"{framework[:40]} is no framework for {path}. Choose {' or '.join(kind.frameworks)}.")
    return kind(project, subject, framework and framework.lower())
