"""Decides whether the bot may say that something is healthy or has recovered.

A false all-clear is the worst thing that the bot can say, so one function, `proof.doubts`, decides
them all. `recovery.py` measures a symptom again after an action or for a watch, and
`bad_periods.py` finds when it was bad.

Terms:
- symptom: the one query that best shows an incident, with its normal and its bad level.
- vital: the current state of one signal, alert or data source.
- doubt: a vital that rules out an all-clear. Missing data is always a doubt.
"""
