"""`oncall doctor`: tries every connection and permission, and says how to fix each failure.

Start at `checkup.py`. A check is an async generator of (status, text) pairs, with one module for
each thing that is checked. `lines.run` gives it a deadline and turns an error into a failed line.
"""

from bot.doctor.checkup import checkup
from bot.doctor.lines import CheckResult

__all__ = ["CheckResult", "checkup"]
