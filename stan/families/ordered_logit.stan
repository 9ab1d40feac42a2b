#include shared/logistic.stan

// Ordered logit: P(y <= r) = F(thresholds[r] - eta), with F = inv_logit. For a row between
// thresholds lo and hi, F(hi - eta) - F(lo - eta) = F(hi - eta) F(eta - lo) (1 - exp(lo - hi)),
// which subtracts no probabilities.
vector log_kernel(vector eta, vector thresholds, real dispersion, data vector y, data vector trials,
                  array[] int level, array[] int first_row, data int safe) {
  int N = rows(eta);
  int C = rows(thresholds);
  real never = 1e100;  // stands for the infinite ends of the scale
  vector[C + 1] lo = append_row(-never, thresholds);
  vector[C + 1] hi = append_row(thresholds, never);
  vector[C + 1] log_gap = log1m_exp(lo - hi);
  vector[N] below = hi[level] - eta;
  vector[N] above = eta - lo[level];
  if (safe) {
    return log_gap[level] + log_logistic(below, safe) + log_logistic(above, safe);
  }
  return log_gap[level] + log(inv_logit(below) .* inv_logit(above));
}

vector log_constant(data vector y, data vector trials) {
  return rep_vector(0, rows(y));
}
