"""Tests of `cluster_pairs` and `overruled_pairs`."""
