// Latent classes: each row belongs to one of K blocs, within which its answers are independent.
// y marks the answers that a row gave, so a missing one adds nothing.
//
data {
  vector[N] weight;                // how many rows gave these answers
}
model {
  matrix[N, K] log_p = y * log_profile + rep_matrix(log_share[:, 1]', N);
  vector[N] top = log_p[:, 1];
  for (k in 2:K) {
    top = fmax(top, log_p[:, k]);
  }
  target += dot_product(weight, top + log(exp(log_p - rep_matrix(top, K)) * rep_vector(1, K)));
}
