#if far_tails
#include shared/far_logistic.stan
#else
vector log_logistic(vector x) {
  vector[rows(x)] chance = inv_logit(x);  // apart, or stanc takes the slower log_inv_logit
  return log(chance);
}
#end
