"""What a regression says about cases: predictions, quantities of interest and group effects."""
