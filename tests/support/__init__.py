"""Graph generators, hypothesis strategies and helpers that several test directories share."""
