"""The models. Each file with a `solve` is a program, and the others are helpers that are pasted into programs."""
