"""Runs programs in processes of their own, and times them from outside."""
