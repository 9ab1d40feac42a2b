// Negative binomial: y has the mean mu = exp(eta) and the variance mu + mu^2 / phi.
functions {
  #include shared/logistic.stan

  // Of each row. The coefficient (y + phi - 1 choose y) is computed once for each distinct count.
  vector log_likelihood(vector eta, real phi, data vector y, data vector counts,
                        data array[] int which_count) {
    vector[rows(counts)] log_choose = -log(counts + phi) - lbeta(counts + 1, phi);
    vector[rows(y)] log_odds = eta - log(phi);
    return log_choose[which_count] + y .* log_odds + (y + phi) .* log_logistic(-log_odds);
  }
}
data {
  vector[N] y;
  int<lower=1> L;
  vector[L] counts;                // the distinct values of y
  array[N] int which_count;
}
