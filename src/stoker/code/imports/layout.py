from stoker.code.resolution.layout import by_nearness, join, nearest

__all__ = ["by_nearness", "join", "nearest"]
