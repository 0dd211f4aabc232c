"""The identity of this install."""

from pathlib import Path

from stoker import __version__

BUILD = f"{__version__} in {Path(__file__).parents[1]}"
"""Two installs of one version may differ in their extras and plugins, so they do not share a daemon."""
