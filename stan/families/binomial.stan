#include shared/logistic.stan

// Binomial: y successes in so many trials, each with probability inv_logit(eta).
vector log_kernel(vector eta, vector thresholds, real dispersion, data vector y, data vector trials,
                  array[] int level, array[] int first_row, data int safe) {
  return trials .* log_logistic(eta, safe) - (trials - y) .* eta;
}

vector log_constant(data vector y, data vector trials) {
  return lgamma(trials + 1) - lgamma(y + 1) - lgamma(trials - y + 1);
}
