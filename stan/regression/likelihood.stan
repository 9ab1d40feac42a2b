model {
  // The likelihood.
  $type eta = $predictor;
  vector[N] log_p = log_likelihood(eta, $arguments);
  target += dot_product(weight, log_p)$constant;
}
