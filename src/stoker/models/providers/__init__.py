"""The providers of models: one module for each server's API.

To add one, implement `ModelBackend` of `models/model.py`, choose it in `connect.py`, and add its name to `Provider` in
`base/settings/schema.py`.
"""
