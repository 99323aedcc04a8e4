"""The graph type, its constructors, per-vertex input, and the base classes of results."""
