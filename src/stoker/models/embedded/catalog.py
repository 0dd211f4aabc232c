"""The models that Stoker can fetch by name."""

from dataclasses import dataclass
from pathlib import Path

from stoker.base.settings import Role


@dataclass(frozen=True)
class CatalogEntry:
    name: str
    repository: str
    gguf: str | None
    """The file in the repository; None for one that has only safetensors, which are converted here."""
    megabytes: int
    purpose: str
    fim_format: str

    def path(self, cache: Path) -> Path:
        return cache / (self.gguf or f"{self.name}-q8_0.gguf")


QWEN_CHAT = CatalogEntry(
    "qwen2.5-coder-1.5b-instruct",
    "Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF",
    "qwen2.5-coder-1.5b-instruct-q4_k_m.gguf",
    1117,
    "the default for chat",
    "qwen",
)
QWEN_BASE = CatalogEntry(
    "qwen2.5-coder-1.5b",
    "ggml-org/Qwen2.5-Coder-1.5B-Q8_0-GGUF",
    "qwen2.5-coder-1.5b-q8_0.gguf",
    1650,
    "the default for completion",
    "qwen",
)
FALLBACK = CatalogEntry(
    "smollm2-360m-instruct", "HuggingFaceTB/SmolLM2-360M-Instruct", None, 724, "the fallback; weak answers", "plain"
)
TINY = CatalogEntry("smollm2-135m-instruct", "HuggingFaceTB/SmolLM2-135M-Instruct", None, 269, "for tests", "plain")

CATALOG = (QWEN_CHAT, QWEN_BASE, FALLBACK, TINY)
DEFAULTS: dict[Role, CatalogEntry] = {"chat": QWEN_CHAT, "completion": QWEN_BASE}


def find_entry(name: str) -> CatalogEntry | None:
    """By our name or its repository's, in any letter case; `-instruct` may be left off."""
    for wanted in (name.lower(), f"{name.lower()}-instruct"):
        for entry in CATALOG:
            if wanted in (entry.name, entry.repository.lower()):
                return entry
    return None
