"""Alerts start investigations.

webhook or another bot's message → the channel's lane → an episode → its thread's lane
"""
