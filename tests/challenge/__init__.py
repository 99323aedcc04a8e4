"""Tests of `partita.challenge`."""
