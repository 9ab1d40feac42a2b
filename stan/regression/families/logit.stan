// Logit: P(y = 1) = inv_logit(eta).
functions {
  #include shared/logistic.stan

  // Of each row.
  vector log_likelihood(vector eta, data vector y) {
    return log_logistic((2 * y - 1) .* eta);
  }
}
data {
  vector[N] y;                     // 0 or 1
}
