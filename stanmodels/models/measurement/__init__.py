"""Models that measure what the rows of a table have in common: positions, blocs and topics."""
