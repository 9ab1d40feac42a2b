data {
  // The sampler's coordinates, which the transformed parameters explain.
  int<lower=0> D;
  vector[D] origin;
  matrix[D, D] basis;
  real log_det_basis;
}
parameters {
  vector[D] z;
}
model {
  target += log_jacobian;
}
