#if far_tails
#include shared/far_logistic.stan
#else
vector log_logistic(vector x) {
  return log(inv_logit(x));
}
#end
