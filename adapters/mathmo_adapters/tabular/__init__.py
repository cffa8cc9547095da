"""What the kinds that predict from a table share: column names, encoding and splitting."""
