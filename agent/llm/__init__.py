"""The model's client (`client.py`), its prompts, and the message history that it is sent.

Any OpenAI-compatible server with tool calling works. No temperature is sent, since reasoning models
reject one.
"""
