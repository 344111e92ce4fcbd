"""Takes in alerts, groups them into Slack threads, and starts an investigation in each.

An alert comes from a webhook (`webhook.py`) or from another bot's message (`messages.py`). Either
becomes a `Notification` in its channel's alert lane. Start at `dispatcher.py`, which assigns it to
an `AlertThread` and posts updates.

No URL in an alert is ever fetched.
"""
