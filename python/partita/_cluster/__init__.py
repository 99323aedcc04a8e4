"""Community detection and multi-objective clustering."""
