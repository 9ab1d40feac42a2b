// Conditional logit: among the rows of a choice set, the probability of being the chosen one is
// proportional to exp(eta).
functions {
  // Of each set, in the row that it chose. Those rows come last.
  vector log_likelihood(vector eta, data array[,] int rivals, data matrix is_rival) {
    int S = rows(is_rival);
    vector[S] chosen = tail(eta, S);
    #if far_tails
    vector[S] log_total = rep_vector(0, S);
    for (m in 1:cols(is_rival)) {
      log_total += is_rival[:, m] .* log1p_exp(eta[rivals[m]] - chosen - log_total);
    }
    #else
    vector[S] odds = rep_vector(0, S);
    for (m in 1:cols(is_rival)) {
      odds += is_rival[:, m] .* exp(eta[rivals[m]] - chosen);
    }
    vector[S] log_total = log1p(odds);
    #end
    return append_row(rep_vector(0, rows(eta) - S), -log_total);
  }
}
data {
  int<lower=1> S;                  // choice sets
  int<lower=1> M;                  // the most rivals that a chosen row has
  array[M, S] int rivals;
  matrix[S, M] is_rival;           // 0 where a set has fewer
}
