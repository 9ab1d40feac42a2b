#include shared/gaussian.stan

// Probit: P(y = 1) = Phi(eta).
vector log_kernel(vector eta, vector thresholds, real dispersion, data vector y, data vector trials,
                  array[] int level, array[] int first_row, data int safe) {
  return log_erfc(((1 - 2 * y) / sqrt2()) .* eta, safe);
}

vector log_constant(data vector y, data vector trials) {
  return rep_vector(-log2(), rows(y));
}
