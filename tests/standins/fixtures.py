"""The two stand-ins, fresh for each test."""

import pytest

from lab.model import Model
from lab.slack import Slack


@pytest.fixture
async def slack():
    """Rate limits are lifted; set `slack.gateway.rate_limits = True` to meet them."""
    async with Slack(rate_limits=False) as slack:
        yield slack


@pytest.fixture
async def model():
    """Set `model.script` before the first request."""
    async with Model() as model:
        yield model
