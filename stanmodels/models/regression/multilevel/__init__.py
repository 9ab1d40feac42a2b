"""Normal group effects: their covariance, and how they are sampled."""
