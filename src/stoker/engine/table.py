"""Every command that the engine serves."""

from stoker.base.command import Command
from stoker.engine import actions
from stoker.services import chat, model_choice, user
from stoker.services.completion import complete
from stoker.services.system_prompts import commands as prompt_commands

_MODULES = (actions, chat, complete, user, model_choice, prompt_commands)

COMMANDS = [found for module in _MODULES for found in vars(module).values() if isinstance(found, Command)]
