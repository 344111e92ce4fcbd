"""What can go wrong when reading a store, in words that a responder can act on.

StoreError
├── Unreachable   no connection, no answer in time, or the server is failing
│   └── NoSuchApi the server works, but does not serve this API at this URL
├── Denied        credentials, tenant or permission
├── BadQuery      the request is wrong; repeating it will not help
└── TooLarge      the result passed one of our limits, or the server's
"""


class StoreError(Exception):
    """A failed read. `reason` and `fix` are shown to people and the model, so they hold no URL."""

    def __init__(self, source: str, reason: str, fix: str = "") -> None:
        super().__init__(f"{source}: {reason}. {fix}" if fix else f"{source}: {reason}")
        self.source = source
        self.reason = reason
        self.fix = fix


class Unreachable(StoreError):
    pass


class NoSuchApi(Unreachable):
    pass


class Denied(StoreError):
    pass


class BadQuery(StoreError):
    pass


class TooLarge(StoreError):
    pass


class DatabaseDown(Exception):
    """The database cannot be used: it is unreachable, full, read-only, deleted or corrupt.

    It is not a `StoreError`: a turn cannot carry on without the database, so it waits instead.
    """
