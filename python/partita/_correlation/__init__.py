"""Correlation clustering: local search, PIVOT, lower bounds and exact solving."""
