"""Writes the width of the panels of packed weights."""

def panel_columns_header(most_lanes):
    """A line of a panel is a whole number of cache lines, and of any ISA's vectors."""
    return "#pragma once\nenum { lutra_panel_columns = %d };\n" % max(16, most_lanes)
