"""OLD NAMES: this package is now `stoker.code.resolution`."""
