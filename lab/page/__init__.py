"""The demo's web page: the stand-in's channel, drawn from the blocks that were posted."""

from lab.page.server import Page

__all__ = ["Page"]
