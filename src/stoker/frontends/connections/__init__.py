"""Talking to the engine from a front end: blocking, on asyncio, or by relaying a client's own frames."""
