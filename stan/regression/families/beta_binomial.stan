// Beta-binomial: y successes in so many trials, whose probability is drawn from
// Beta(mu phi, (1 - mu) phi), with mu = inv_logit(eta).
functions {
  #include shared/logistic.stan

  // log(a (a + 1) ... (a + n - 1)). The first factor comes from log_a, so a may underflow.
  vector log_rising(vector log_a, data vector n) {
    vector[rows(n)] a = exp(log_a);
    return fmin(n, 1) .* log_a + lgamma(a + fmax(n, 1)) - lgamma(a + 1);
  }

  // Of each row, less its part of log_constant.
  #if phi_varies
  vector log_likelihood(vector eta, vector phi, data vector y, data vector trials) {
  #else
  vector log_likelihood(vector eta, real phi, data vector y, data vector trials) {
  #end
    vector[rows(y)] log_alpha = log_logistic(eta) + log(phi);
    return log_rising(log_alpha, y) + log_rising(log_alpha - eta, trials - y)
           - lgamma(trials + phi) + lgamma(phi);
  }
}
data {
  vector[N] y;
  vector[N] trials;
}
transformed data {
  real log_constant = weight' * (lgamma(trials + 1) - lgamma(y + 1) - lgamma(trials - y + 1));
}
