"""Batches of a job over cores or a Dask cluster, with their results kept on disk."""
