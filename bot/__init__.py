"""What people touch: Slack, the terminal, alert intake, settings, and the wiring."""
