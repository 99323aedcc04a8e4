"""Formats the measured rows as Markdown tables and a plot.

Each `tabulate_*` function yields the header of one table and then its rows. A table omits the rows for
which there are no measurements.
"""
