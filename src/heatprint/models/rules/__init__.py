"""Learners of ordered rule lists: RIPPER, C4.5 and a search for the best short list."""
