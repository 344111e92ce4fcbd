"""Renders a turn's events as charts, links, Markdown files and terminal output.

Only these modules and `bot/slack/` build links. Text from the model, logs or people never becomes
one.
"""
