"""A few services whose metrics, traces and logs all come from one seeded model."""
