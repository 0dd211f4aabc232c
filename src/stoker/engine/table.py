"""Every command that the engine serves."""

from stoker.base.command import Command
from stoker.engine import actions
from stoker.services import chat, model_choice, user
from stoker.services.completion import complete

_MODULES = (actions, chat, complete, user, model_choice)

COMMANDS = [found for module in _MODULES for found in vars(module).values() if isinstance(found, Command)]
