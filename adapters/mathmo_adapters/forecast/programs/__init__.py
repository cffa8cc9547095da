"""The models. Each `fit` returns equations as trees, and one `predict` runs exactly those."""
