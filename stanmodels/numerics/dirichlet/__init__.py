"""Dirichlet-process numerics on arrays: psi_j ~ G, G ~ DP(m, N(0, tau^2))."""
