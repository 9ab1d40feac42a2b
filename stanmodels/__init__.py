"""Applied Bayesian modelling for political science."""
