"""Tables for manuscripts: what goes in them, and one file for each format."""
