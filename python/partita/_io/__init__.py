"""Reads and writes graph files, label files and tables. ``docs/formats.md`` specifies the formats."""
