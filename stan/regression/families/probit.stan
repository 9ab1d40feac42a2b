// Probit: P(y = 1) = Phi(eta).
functions {
  #include shared/gaussian.stan

  // Of each row, less its part of log_constant.
  vector log_likelihood(vector eta, data vector y) {
    return log_erfc(((1 - 2 * y) / sqrt2()) .* eta);
  }
}
data {
  vector[N] y;                     // 0 or 1
}
transformed data {
  real log_constant = -log2() * sum(weight);
}
