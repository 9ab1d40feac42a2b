// Poisson: y has mean exp(eta).
vector log_kernel(vector eta, vector thresholds, real dispersion, data vector y, data vector trials,
                  array[] int level, array[] int first_row, data int safe) {
  return y .* eta - exp(eta);
}

vector log_constant(data vector y, data vector trials) {
  return -lgamma(y + 1);
}
