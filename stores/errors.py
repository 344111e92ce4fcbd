"""What can go wrong when reading a store, in words that a responder can act on.

StoreError
├── Unreachable   no connection, no answer in time, or the server is failing
├── Denied        credentials, tenant or permission
├── BadQuery      the request is wrong; repeating it will not help
└── TooLarge      the result passed one of our limits, or the server's
"""


class StoreError(Exception):
    """`reason` and `mend` are shown to people and the model, so they never hold a URL."""

    def __init__(self, source: str, reason: str, mend: str = "") -> None:
        super().__init__(f"{source}: {reason}. {mend}" if mend else f"{source}: {reason}")
        self.source = source
        self.reason = reason
        self.mend = mend


class Unreachable(StoreError):
    pass


class Denied(StoreError):
    pass


class BadQuery(StoreError):
    pass


class TooLarge(StoreError):
    pass


class DatabaseDown(Exception):
    """Not a `StoreError`: a turn cannot carry on without the database, so it waits instead."""
