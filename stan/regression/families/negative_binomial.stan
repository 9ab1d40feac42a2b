// Negative binomial: y has the mean mu = exp(eta) and the variance mu + mu^2 / phi.
functions {
  #include shared/negative_binomial.stan

  // Of each row.
  #if phi_varies
  vector log_likelihood(vector eta, vector phi, data vector y, data vector counts,
  #else
  vector log_likelihood(vector eta, real phi, data vector y, data vector counts,
  #end
                        data array[] int which_count) {
    return log_negative_binomial(eta, phi, y, counts, which_count);
  }
}
data {
  vector[N] y;
  int<lower=1> L;
  vector[L] counts;                // the distinct values of y
  array[N] int which_count;
}
