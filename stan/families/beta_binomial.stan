#include shared/logistic.stan

// log(a (a + 1) ... (a + n - 1)). The first factor comes from log_a, so a may underflow.
vector log_rising(vector log_a, data vector n) {
  vector[rows(n)] a = exp(log_a);
  return fmin(n, 1) .* log_a + lgamma(a + fmax(n, 1)) - lgamma(a + 1);
}

// Beta-binomial: the success probability is Beta(mu phi, (1 - mu) phi), with mu = inv_logit(eta)
// and phi the dispersion.
vector log_kernel(vector eta, vector thresholds, real dispersion, data vector y, data vector trials,
                  array[] int level, array[] int first_row, data int safe) {
  vector[rows(y)] log_alpha = log_logistic(eta, safe) + log(dispersion);
  return log_rising(log_alpha, y) + log_rising(log_alpha - eta, trials - y)
         - lgamma(trials + dispersion) + lgamma(dispersion);
}

vector log_constant(data vector y, data vector trials) {
  return lgamma(trials + 1) - lgamma(y + 1) - lgamma(trials - y + 1);
}
