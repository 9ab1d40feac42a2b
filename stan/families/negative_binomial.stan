#include shared/logistic.stan

// Negative binomial: mean mu = exp(eta) and variance mu + mu^2 / phi, with phi the dispersion.
vector log_kernel(vector eta, vector thresholds, real dispersion, data vector y, data vector trials,
                  array[] int level, array[] int first_row, data int safe) {
  int N = rows(y);
  int L = size(first_row) - 1;
  // The coefficient (y + phi - 1 choose y) is computed once for each distinct count.
  array[L] int example;
  for (l in 1:L) {
    example[l] = min(first_row[l], N);
  }
  vector[L] log_choose = -log(y[example] + dispersion) - lbeta(y[example] + 1, dispersion);
  vector[N] log_odds = eta - log(dispersion);
  return log_choose[level] + y .* log_odds + (y + dispersion) .* log_logistic(-log_odds, safe);
}

vector log_constant(data vector y, data vector trials) {
  return rep_vector(0, rows(y));
}
