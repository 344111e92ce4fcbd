"""The investigation: the graph, its tools, the sweep, and actions."""
