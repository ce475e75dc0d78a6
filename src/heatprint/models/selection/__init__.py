"""Choosing, tuning and validating models on rows that they did not see, for every job that learns from a table."""
