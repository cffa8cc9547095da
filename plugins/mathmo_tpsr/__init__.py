"""Symbolic regression by transformer-based planning."""
