"""Design-based intervals for surveys with weights, clusters or strata."""
