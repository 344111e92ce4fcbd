"""Replaces secrets and personal data in text, and keeps trace IDs, hashes and pod names.

Everything from stores and people goes through `redact` (in `patterns.py`) before it reaches the
model, the database, the logs or Slack. A secret becomes `[redacted]`. Personal data becomes a token
such as `[email:kqzt]`, which is the same for the same value.

A secret with no known format, position or name is not found. Nor are people's names.
"""

from guards.redaction.masks import ANY_MASK, MASK
from guards.redaction.patterns import redact, redact_known, redact_secrets
from guards.redaction.personal import use_token_key

__all__ = ["ANY_MASK", "MASK", "redact", "redact_known", "redact_secrets", "use_token_key"]
