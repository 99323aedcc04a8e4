"""File contents that several tests of the command-line interface use."""

# A METIS file of the triangles {1, 2, 3} and {4, 5, 6}, joined by the edge (3, 4).
TWO_TRIANGLES = "6 7\n2 3\n1 3\n1 2 4\n3 5 6\n4 6\n4 5\n"
