"""One package or module for each job. None imports another; what two of them need lives below.

To add a command of the protocol, declare it with `@command` in its feature, and list the module in `engine/table.py`.
"""
