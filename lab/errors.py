"""What the lab raises."""


class LabError(Exception):
    """Part of the lab could not be installed, started or fed. The message says which, and why."""
