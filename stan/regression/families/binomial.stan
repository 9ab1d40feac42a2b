// Binomial: y successes in so many trials, each with the probability inv_logit(eta).
functions {
  #include shared/logistic.stan

  // Of each row, less its part of log_constant.
  vector log_likelihood(vector eta, data vector y, data vector trials) {
    return trials .* log_logistic(eta) - (trials - y) .* eta;
  }
}
data {
  vector[N] y;
  vector[N] trials;
}
transformed data {
  real log_constant = weight' * (lgamma(trials + 1) - lgamma(y + 1) - lgamma(trials - y + 1));
}
