"""The type of an expression, from outlines and the text alone. What cannot be told is left unknown, never guessed
without saying so: only an `exact` value may rule a name out."""
