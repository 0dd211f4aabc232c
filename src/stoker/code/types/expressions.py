from stoker.code.resolution.expressions import chain_before

__all__ = ["chain_before"]
