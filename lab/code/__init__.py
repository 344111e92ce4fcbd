"""Stand-ins for GitHub and GitLab, which serve real git repositories."""
