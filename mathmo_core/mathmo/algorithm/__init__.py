"""The bi-level search of the MATHMO paper."""
