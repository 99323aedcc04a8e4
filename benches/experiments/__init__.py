"""The experiments: their list, the constraints that they impose, and the scoring of their results.

A job is the operation that an experiment measures, such as "partition", "communities" or "read".
"""
