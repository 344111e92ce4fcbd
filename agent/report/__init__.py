"""Writes a diagnosis as Markdown and charts. It decides nothing.

In: a `Diagnosis`. Out: a `Report`, which `findings.describe` turns into the posted message. Start
at `layout.py`, which orders the lines. `headline.py` and `no_incident.py` write the first line.

Terms:
- findings: the message that a sweep posts.
- fact: one line or phrase of it, with its readings.
- reading: a query and what it showed. It is the evidence that a fact links to.
"""
