"""Safety checks: the decisions that code makes, and that are never left to the model.

- `answers/` checks the model's answer against the thread's evidence, and corrects it.
- `redaction/` removes secrets and personal data from text.
- `budget.py` limits a turn's tool calls and time.
- `policy.py` says who may approve an action, where, and how large it may be.
"""
