"""Loads and validates the settings: `settings.py` the environment's, `file.py` oncall.toml's.

A field's docstring is its description in docs/settings.md. After changing one, run `python -m
docs.generate`.
"""
