"""Balanced graph partitioning."""
