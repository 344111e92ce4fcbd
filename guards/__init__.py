"""Decisions that the model may not make."""
