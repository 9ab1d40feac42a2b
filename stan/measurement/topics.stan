// Latent Dirichlet allocation: a document's words are multinomial, with probabilities that mix K
// topics in the document's own shares.
//
transformed data {
  real log_orders = sum(lgamma(y * rep_vector(1, L) + 1)) - sum(lgamma(to_vector(y) + 1));
}
model {
  target += sum(y .* log(exp(log_share)' * exp(log_profile)')) + log_orders;
}
