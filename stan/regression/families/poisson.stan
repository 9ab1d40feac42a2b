// Poisson: y has the mean exp(eta).
functions {
  // Of each row, less its part of log_constant.
  vector log_likelihood(vector eta, data vector y) {
    return y .* eta - exp(eta);
  }
}
data {
  vector[N] y;
}
transformed data {
  real log_constant = -dot_product(weight, lgamma(y + 1));
}
