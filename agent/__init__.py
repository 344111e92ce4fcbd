"""The investigation: finds an incident's cause, answers follow-ups, and proposes actions.

Front ends call `api.py`, which takes a question and yields the typed events of `events.py`.

  - A thread is one conversation. A turn is the handling of one question in it (`graph/`).
  - A sweep reads the telemetry and ranks suspects, with no model (`sweeper.py`).
  - Findings are a sweep's result as text. They are posted before the model is asked.
  - A shortcut is a question that code answers by itself (`shortcuts/`).
  - A reading is the result of one query. Stored with an ID such as `e3`, it is evidence.
"""
