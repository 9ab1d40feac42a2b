// log(inv_logit(x)), as min(x, 0) + log(inv_logit(|x|)), which cannot underflow.
vector log_logistic(vector x) {
  vector[rows(x)] size_x = abs(x);
  return 0.5 * (x - size_x) + log(inv_logit(size_x));
}
