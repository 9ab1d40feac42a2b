// Zero-inflated negative binomial: y is an extra zero with the probability inv_logit(zero), and
// otherwise has the mean mu = exp(eta) and the variance mu + mu^2 / phi.
functions {
  #include shared/negative_binomial.stan

  #include shared/zero_inflation.stan

  // Of each row.
  #if phi_varies
  vector log_likelihood(vector eta, vector zero, vector phi, data vector y, data vector counts,
  #else
  vector log_likelihood(vector eta, vector zero, real phi, data vector y, data vector counts,
  #end
                        data array[] int which_count, data array[] int is_zero) {
    return with_extra_zeros(log_negative_binomial(eta, phi, y, counts, which_count), zero, is_zero);
  }
}
data {
  vector[N] y;
  int<lower=1> L;
  vector[L] counts;                // the distinct values of y
  array[N] int which_count;
  array[N] int is_zero;
}
