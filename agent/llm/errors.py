"""The model's errors. They are kept out of `agent.llm.chat`, which is slow to import."""


class ModelFailed(Exception):
    """A request to the model failed.

    `reason` completes "The model …" for a responder. `detail` is the provider's own message.
    """

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(f"{reason}: {detail}" if detail else reason)
        self.reason = reason


class Overflow(ModelFailed):
    """The request does not fit the model's context."""

    def __init__(self, detail: str) -> None:
        super().__init__("has too small a context for this thread", detail)
