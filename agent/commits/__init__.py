"""Finds the commits between two releases, and ranks them by their ties to the fault.

In: a release, and clues from the incident: stack frames, failing routes and changed settings. Out:
its commits, the likeliest cause first. Start at `lookup.py`.

Terms:
- tie: a reason to suspect a commit, such as that it changes a line in the stack trace. A commit
  with no tie is listed, but never blamed.
- focus: the lines of one file in the new release that are related to the fault.
- step: one commit that the release adds or removes, with its diff.
"""
