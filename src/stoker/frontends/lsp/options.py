"""What an editor may choose in `initializationOptions`."""

from typing import Literal

from stoker.protocol.events import Shape

Action = Literal["explain", "document", "fix", "optimize", "tests", "edit"]

ACTIONS: tuple[Action, ...] = ("explain", "document", "fix", "optimize", "tests", "edit")


class Options(Shape, forbid_unknown_fields=True):
    lenses: tuple[Action, ...] = ACTIONS
    menu: bool | None = None
    """Suggest in the completion menu. By default, where the editor has no ghost text."""
    insert_only: bool = False
    """For an editor that cannot replace what follows the cursor."""
    extras: tuple[Literal["status", "answer", "input", "confirm"], ...] = ()
    """The `stoker/…` messages that the editor's plugin handles."""
