// From the log probabilities of the counts alone. The rows with a zero come first.
vector with_extra_zeros(vector log_p, vector zero, data array[] int is_zero) {
  int zeros = sum(is_zero);
  vector[rows(log_p)] total = log_p - log1p_exp(zero);
  total[1:zeros] += log1p_exp(zero[1:zeros] - log_p[1:zeros]);
  return total;
}
