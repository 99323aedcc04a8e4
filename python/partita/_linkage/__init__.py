"""Record linkage: clusters of records from a table of scored pairs, by signed correlation clustering.

``clustering`` has the public functions. The other modules import pyarrow, and are imported on first use.
"""
