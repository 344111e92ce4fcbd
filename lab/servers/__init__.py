"""Real servers on loopback, each an async context manager that starts and stops it."""
