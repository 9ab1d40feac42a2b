"""Marginal likelihoods, Bayes factors and comparisons."""
