"""Read-only clients for GitHub and GitLab."""
