from stoker.code import Outline
from stoker.code.resolution.resolver import Resolver
from stoker.index.view import IndexSource, ProjectView


class Names(Resolver):
    """Use `view.resolver(path, outline)`."""

    def __init__(self, view: ProjectView, path: str, outline: Outline) -> None:
        super().__init__(IndexSource(view, path), path, outline)
        self.view, self.targets = view, self.import_targets
