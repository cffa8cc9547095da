"""Models that the host runs as standalone programs."""
