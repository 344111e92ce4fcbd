"""The Model Context Protocol: `oncall mcp`, and other systems' servers as the model's tools."""
