// Random number generators that the embedded engine lacks. A user's program that calls one of them
// gets the function with `embedded_` before its name.
functions {
  int embedded_ordered_logistic_rng(real eta, vector thresholds) {
    vector[rows(thresholds)] up_to = inv_logit(thresholds - eta);
    return categorical_rng(append_row(up_to, 1) - append_row(0, up_to));
  }

  int embedded_ordered_probit_rng(real eta, vector thresholds) {
    vector[rows(thresholds)] up_to = Phi(thresholds - eta);
    return categorical_rng(append_row(up_to, 1) - append_row(0, up_to));
  }

  real embedded_beta_proportion_rng(real mu, real kappa) {
    return beta_rng(mu * kappa, (1 - mu) * kappa);
  }

  array[] int embedded_multinomial_rng(vector theta, int total) {
    int K = rows(theta);
    array[K] int counts;
    int left = total;
    for (k in 1:K) {
      counts[k] = binomial_rng(left, fmin(theta[k] / fmax(sum(theta[k:K]), 1e-300), 1));
      left -= counts[k];
    }
    return counts;
  }
}
