"""How each language's tests are laid out, read and run."""

from stoker.base.errors import BadRequest
from stoker.call import Call
from stoker.context.target import File
from stoker.features.tests.ecosystems.cpp import Cpp
from stoker.features.tests.ecosystems.csharp import CSharp
from stoker.features.tests.ecosystems.ecosystem import Ecosystem
from stoker.features.tests.ecosystems.go import Go
from stoker.features.tests.ecosystems.java import Java
from stoker.features.tests.ecosystems.javascript import JavaScript
from stoker.features.tests.ecosystems.python import Python

ECOSYSTEMS: dict[str, type[Ecosystem]] = {
    "java": Java,
    "python": Python,
    **dict.fromkeys(("javascript", "typescript", "tsx", "vue"), JavaScript),
    "go": Go,
    **dict.fromkeys(("c", "cpp"), Cpp),
    "csharp": CSharp,
}


def ecosystem_of(call: Call, subject: File, framework: str | None) -> Ecosystem:
    path = subject.document.path
    kind = ECOSYSTEMS.get(subject.outline.language)
    if kind is None:
        languages = "Java, Python, JavaScript, TypeScript, Vue, Go, C, C++ or C#"
        raise BadRequest(f"Tests cannot be written for {path}. Name a file in {languages}.")
    if not (call.workspace.root / path).is_relative_to(call.workspace.root):
        raise BadRequest(f"{path} is outside the project. Run this in its own project.")
    if framework and kind.frameworks and framework.lower() not in kind.frameworks:
        raise BadRequest(f"{framework[:40]} is no framework for {path}. Choose {' or '.join(kind.frameworks)}.")
    return kind(call, subject, framework and framework.lower())
