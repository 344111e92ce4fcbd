"""The front ends (Slack, the terminal, alert webhooks), the settings, and the start-up code.

Start at `wiring.py`, which builds the `Core` from the settings. `server.py` adds Slack to it, and
`worker.py` runs the work.

All work is first stored as an item in the inbox (`stores/db/inbox.py`). Items belong to a lane,
such as one thread or one action. A lane has one worker at a time, which takes all its due items as
a batch. After a crash the batch runs again, so every step must be safe to repeat.
"""
