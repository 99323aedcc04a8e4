"""Tests of the guarantees that hold for every solver and for the package as a whole."""
