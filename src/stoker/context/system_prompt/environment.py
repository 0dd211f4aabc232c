"""Import this from `building`."""

from stoker.context.system_prompt.building import nearest_rules

__all__ = ["nearest_rules"]
