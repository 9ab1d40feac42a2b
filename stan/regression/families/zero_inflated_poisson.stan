// Zero-inflated Poisson: y is an extra zero with the probability inv_logit(zero), and otherwise
// Poisson with the mean exp(eta).
functions {
  #include shared/zero_inflation.stan

  // Of each row, less its part of log_constant.
  vector log_likelihood(vector eta, vector zero, data vector y, data array[] int is_zero) {
    return with_extra_zeros(y .* eta - exp(eta), zero, is_zero);
  }
}
data {
  vector[N] y;
  array[N] int is_zero;
}
transformed data {
  real log_constant = -dot_product(weight, lgamma(y + 1));
}
