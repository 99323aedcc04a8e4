"""Tests of `Graph`: construction, conversion from other libraries, and vertex names."""
