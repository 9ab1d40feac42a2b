#include shared/logistic.stan

#if phi_varies
vector log_negative_binomial(vector eta, vector phi, data vector y, data vector counts,
                             data array[] int which_count) {
  vector[rows(y)] log_odds = eta - log(phi);
  return y .* log_odds + (y + phi) .* log_logistic(-log_odds) - log(y + phi) - lbeta(y + 1, phi);
}
#else
// The coefficient (y + phi - 1 choose y) is computed once for each distinct count.
vector log_negative_binomial(vector eta, real phi, data vector y, data vector counts,
                             data array[] int which_count) {
  vector[rows(counts)] log_choose = -log(counts + phi) - lbeta(counts + 1, phi);
  vector[rows(y)] log_odds = eta - log(phi);
  return log_choose[which_count] + y .* log_odds + (y + phi) .* log_logistic(-log_odds);
}
#end
