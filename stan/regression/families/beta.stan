// Beta: y is Beta(mu phi, (1 - mu) phi), with mu = inv_logit(eta).
functions {
  // Of each row, less its part of log_constant.
  #if phi_varies
  vector log_likelihood(vector eta, vector phi, data vector log_y, data vector log_rest) {
  #else
  vector log_likelihood(vector eta, real phi, data vector log_y, data vector log_rest) {
  #end
    #if far_tails
    // With lgamma(a) = lgamma(a + 1) - log(a), a may underflow.
    vector[rows(eta)] log_a = log(phi) - log1p_exp(-eta);
    vector[rows(eta)] log_b = log(phi) - log1p_exp(eta);
    return exp(log_a) .* log_y + exp(log_b) .* log_rest + log_a + log_b
           - lgamma(exp(log_a) + 1) - lgamma(exp(log_b) + 1) + lgamma(phi);
    #else
    vector[rows(eta)] odds = exp(eta);
    vector[rows(eta)] b = phi ./ (1 + odds);
    vector[rows(eta)] a = odds .* b;
    return a .* log_y + b .* log_rest - lgamma(a) - lgamma(b) + lgamma(phi);
    #end
  }
}
data {
  vector[N] log_y;
  vector[N] log_rest;              // log(1 - y)
}
transformed data {
  real log_constant = -dot_product(weight, log_y + log_rest);
}
