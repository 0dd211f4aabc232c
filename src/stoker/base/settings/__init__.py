"""Settings: what there are, where they come from, and how to change the user's file."""

from stoker.base.settings.layers import Configuration, Endpoint, load_configuration
from stoker.base.settings.schema import ROLES, Role, Settings

__all__ = ["ROLES", "Configuration", "Endpoint", "Role", "Settings", "load_configuration"]
