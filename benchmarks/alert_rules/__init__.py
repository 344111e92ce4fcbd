"""How well alerts are explained from their own rules. docs/benchmarks.md has the commands."""
