"""Trials on a Dask cluster. Nothing here loads without `--scheduler`."""
