"""The old names of what is now in `stoker.code.calls`."""

from stoker.code.calls import CallSite
from stoker.code.calls import scan_calls as call_sites

__all__ = ["CallSite", "call_sites"]
