#include shared/logistic.stan

// Logit: P(y = 1) = inv_logit(eta).
vector log_kernel(vector eta, vector thresholds, real dispersion, data vector y, data vector trials,
                  array[] int level, array[] int first_row, data int safe) {
  return log_logistic((2 * y - 1) .* eta, safe);
}

vector log_constant(data vector y, data vector trials) {
  return rep_vector(0, rows(y));
}
