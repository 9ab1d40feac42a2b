model {
  // The likelihood. Begun from zeros, eta is stored by CmdStan as one block, which is faster.
  $type eta = $zeros;
  eta += $predictor;
  vector[N] log_p = log_likelihood(eta, $arguments);
  target += dot_product(weight, log_p)$constant;
}
