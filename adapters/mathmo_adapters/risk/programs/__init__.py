"""Risk models, as standalone programs, and the helpers that they share."""
