"""From any model to its posterior: a file for each method, and what the methods share."""
