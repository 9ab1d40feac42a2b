// Complementary log-log: P(y = 1) = 1 - exp(-exp(eta)).
functions {
  // Of each row.
  vector log_likelihood(vector eta, data vector y) {
    #if far_tails
    // Below -40 the log probability of a 1 is eta, and above 40 it is 0.
    vector[rows(y)] within = fmin(fmax(eta, -40), 40);
    return y .* (log(-expm1(-exp(within))) + fmin(eta + 40, 0)) - (1 - y) .* exp((1 - y) .* eta);
    #else
    vector[rows(y)] hazard = exp(eta);
    return y .* log(-expm1(-hazard)) - (1 - y) .* hazard;
    #end
  }
}
data {
  vector[N] y;                     // 0 or 1
}
