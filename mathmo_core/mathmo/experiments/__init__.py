"""The paper's experiments, as `mathmo bench`."""
