"""Tests of `partition`."""
