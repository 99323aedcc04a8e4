"""A CSV edge table with quoted, non-ASCII and number-like names, and the graph that it describes."""

CSV_TEXT = 'source,target,weight\n007,"Doe, Zoë",1.5\n7,"Doe, Zoë",2\nNew York,7,0.25\n'
CSV_NAMES = ["007", "7", "Doe, Zoë", "New York"]
CSV_EDGES = {(0, 2): 1.5, (1, 2): 2, (1, 3): 0.25}
