// From the log probabilities of the counts alone. The rows with a zero come first.
vector with_extra_zeros(vector log_p, vector zero, data array[] int is_zero) {
  int zeros = sum(is_zero);
  vector[zeros] extra = log1p_exp(head(zero, zeros) - head(log_p, zeros));
  return log_p - log1p_exp(zero) + append_row(extra, rep_vector(0, rows(log_p) - zeros));
}
