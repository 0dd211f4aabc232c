"""Routing, the life of a request, clients, and the wiring of everything below."""
