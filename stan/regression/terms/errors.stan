functions {
  // A root of the utilities' error covariance. On orthonormal contrasts it is a Wishart matrix
  // over its trace. Each entry of that one's Cholesky factor takes a share of what is left of
  // the trace, and these shares are independent betas. So no parameter stands for the scale,
  // which the data cannot tell.
  matrix error_root(vector shares, data vector is_diagonal, data matrix to_root, data int K) {
    vector[rows(shares)] taken = is_diagonal .* sqrt(shares)
                                 + (1 - is_diagonal) .* (2 * shares - 1);
    vector[rows(shares)] left = exp(0.5 * cumulative_sum(log1m(square(taken))));
    return to_matrix(to_root * (append_row(taken, 1) .* append_row(1, left)), K, K - 1);
  }
}
data {
  int<lower=1> n_shares;
  vector[n_shares] is_diagonal;
  matrix[K * W, n_shares + 1] to_root;
  int<lower=1> n_pairs;            // of categories, for the sampler's rescaling
  matrix[n_pairs, K] pairs;
  vector[n_pairs] pair_weight;
  #if against_reference
  matrix[W, K] from_reference;
  #end
}
#if likelihood
model {
  matrix[K, W] errors = error_root(error_shares, is_diagonal, to_root, K);
  #if against_reference
  errors *= sqrt(W / dot_self(to_vector(from_reference * errors)));
  #end
}
#end
