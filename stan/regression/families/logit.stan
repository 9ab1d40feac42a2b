// Logit: P(y = 1) = inv_logit(eta).
functions {
  #include shared/logistic.stan

  // Of each row.
  vector log_likelihood(vector eta, data vector y) {
    return log_logistic((2 * y - 1) .* eta);
  }
  #if by_odds

  // One over each row's probability, with each atom added to eta. No pair needs an exp of its own.
  matrix rarity(vector eta, vector atom, data vector y) {
    return 1 + append_col(y .* exp(-eta), (1 - y) .* exp(eta)) * append_col(exp(-atom), exp(atom))';
  }
  #end
}
data {
  vector[N] y;                     // 0 or 1
}
