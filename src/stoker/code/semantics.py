"""OLD NAME of `stoker.code.resolution.semantics`."""

from stoker.code.resolution.semantics import semantics_of

__all__ = ["semantics_of"]
