"""Stoker: a local engine for AI-assisted programming. `Client` talks to it, and `stoker.prompts` stands alone."""

TYPE_CHECKING = False  # importing `typing` would slow every start
if TYPE_CHECKING:
    from stoker.base.errors import StokerError
    from stoker.frontends.client import Agent, AgentResult, Answer, Approval, Client, Hit, Source, Suggestion

__version__ = "0.1.0"
__all__ = ["Agent", "AgentResult", "Answer", "Approval", "Client", "Hit", "Source", "StokerError", "Suggestion"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'stoker' has no attribute {name!r}")
    import importlib

    home = "stoker.base.errors" if name == "StokerError" else "stoker.frontends.client"
    return getattr(importlib.import_module(home), name)
