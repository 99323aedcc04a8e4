"""Tests of `communities`, `resolution_sweep` and `mix_clustering`."""
