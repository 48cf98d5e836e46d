"""The tiles on the table, kept as their open ends. Only rendering needs their geometry.

Each layout has a file, with a `lay` that covers one end and opens others. `placing` picks the file.
"""
