// log(inv_logit(x)). The safe form, min(x, 0) + log(inv_logit(|x|)), cannot underflow.
vector log_logistic(vector x, data int safe) {
  if (safe) {
    vector[rows(x)] size_x = abs(x);
    return 0.5 * (x - size_x) + log(inv_logit(size_x));
  }
  return log(inv_logit(x));
}
