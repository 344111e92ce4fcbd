"""Read-only clients for GitHub and GitLab. Start at `host.py`, the interface of both.

They read only the configured host and repositories (`site.py`), and never follow an address from an
annotation or a response.
"""
