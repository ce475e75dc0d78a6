"""The arrays behind the benchmarking of a stock."""
