"""Everything that holds data, behind small typed clients."""
