// Normal: y has mean eta, and the dispersion is its standard deviation.
vector log_kernel(vector eta, vector thresholds, real dispersion, data vector y, data vector trials,
                  array[] int level, array[] int first_row, data int safe) {
  return square(y - eta) * (-0.5 / square(dispersion)) - log(dispersion);
}

vector log_constant(data vector y, data vector trials) {
  return rep_vector(-0.5 * log(2 * pi()), rows(y));
}
