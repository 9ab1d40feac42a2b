#include shared/logistic.stan

// Negative binomial: mean mu = exp(eta) and variance mu + mu^2 / phi, with phi the dispersion.
vector log_kernel(vector eta, vector thresholds, real dispersion, data vector y, data vector trials,
                  data array[] int level, data array[] int first_row, data int safe) {
  int L = size(first_row) - 1;
  // The coefficient (y + phi - 1 choose y) is computed once for each distinct count.
  vector[L] count = y[first_row[1:L]];
  vector[L] log_choose;
  for (l in 1:L) {
    log_choose[l] = -log(count[l] + dispersion) - lbeta(count[l] + 1, dispersion);
  }
  vector[rows(y)] log_odds = eta - log(dispersion);
  return log_choose[level] + y .* log_odds + (y + dispersion) .* log_logistic(-log_odds, safe);
}

vector log_constant(data vector y, data vector trials) {
  return rep_vector(0, rows(y));
}
