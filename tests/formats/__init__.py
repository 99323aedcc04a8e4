"""Tests of `read` and `write`."""
