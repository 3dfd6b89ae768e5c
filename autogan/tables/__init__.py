"""Tables of mixed types: `columns` makes them numbers, and `encoding` makes those G's output."""
