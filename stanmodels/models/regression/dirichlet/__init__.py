"""Dirichlet-process effects: psi_j ~ G, with G ~ DP(m, N(0, tau^2))."""
