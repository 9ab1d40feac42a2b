functions {
  // The weighted log likelihood of the rows `from` to `to`.
  real part_of_likelihood(array[] int part, int from, int to,
                          $signature) {
    vector[size(part)] eta = $predictor;
    return dot_product(weight[from:to], log_likelihood(eta, $arguments));
  }
}
transformed data {
  array[N] int every_row = rep_array(1, N);
}
model {
  // The likelihood, in parts of 5,000 rows that several cores share.
  target += reduce_sum_static(part_of_likelihood, every_row, 5000, $names)$constant;
}
