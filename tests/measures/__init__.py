"""Tests of `partita.measures`."""
