"""What the parts of the bot that talk to Slack share."""

from dataclasses import dataclass

from slack_sdk.web.async_client import AsyncWebClient

from bot.background import Background
from bot.slack.access import Access
from bot.slack.cards import Cards
from bot.slack.directory import Directory, Identity
from bot.slack.poster import Poster
from stores.db.posts import Posts


@dataclass(frozen=True, slots=True, kw_only=True)
class Workspace:
    client: AsyncWebClient
    us: Identity
    directory: Directory
    access: Access
    posts: Posts
    poster: Poster
    cards: Cards
    background: Background
