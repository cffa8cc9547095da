"""Pretraining of the backbone. Only the generator works without torch, which the `train` extra installs."""
