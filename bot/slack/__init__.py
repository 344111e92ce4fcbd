"""The Slack front end: receives messages and clicks, checks access, and posts answers.

`listeners.py` stores each event in the inbox and acknowledges it. The thread's worker
(`conversation.py`) then picks out the questions (`triage.py`), runs a turn for each and shows its
events (`turn_view.py`). Clicks on an action's card go to `approvals.py`.

Every post goes through `poster.py`, which sends it exactly once.
"""
