"""Name and type resolution, from outlines and the text alone. Start at `resolver.py`.

What cannot be told is left unknown, and a guess is marked as one: only an `exact` type may rule a name out.
"""
