"""Recorded hashes of the solvers' labels, which show whether a change alters any result."""
