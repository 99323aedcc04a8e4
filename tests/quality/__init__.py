"""Quality tests on structured graphs, at sizes that take the parallel path."""
