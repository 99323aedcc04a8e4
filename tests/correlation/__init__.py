"""Tests of correlation clustering: local search, PIVOT, lower bounds and exact solving."""
