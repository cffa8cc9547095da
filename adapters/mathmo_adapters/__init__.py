"""The problems that ship with mathmo, one folder a kind."""
