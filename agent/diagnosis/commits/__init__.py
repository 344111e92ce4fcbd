"""Finds the commits between two releases, and ranks them by their ties to the fault."""
