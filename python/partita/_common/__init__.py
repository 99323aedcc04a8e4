"""Argument validation, options and array conversions. This layer knows nothing about graphs."""
