functions {
  #include shared/simplexes.stan
}
data {
  int<lower=1> N;                  // distinct rows
  int<lower=1> K;                  // components
  int<lower=1> J;                  // simplexes in a component's profile
  int<lower=2> L;                  // their elements
  int<lower=1> S;                  // sets of shares
  matrix[N, L] y;
  array[L] int place;
  matrix[J, L] members;
  real<lower=0> share_concentration;
  real<lower=0> profile_concentration;
}
transformed data {
  array[K] int each = linspaced_int_array(K, 1, K);
  matrix[1, K] whole = rep_matrix(1, 1, K);
}
parameters {
  vector[(K - 1) * S] share_odds;
  vector[(L - J) * K] profile_odds;
}
model {
  matrix[K, S] log_share = log_simplexes(to_matrix(share_odds, K - 1, S), each, whole);
  matrix[L, K] log_profile = log_simplexes(to_matrix(profile_odds, L - J, K), place, members);
  target += log_dirichlets(log_share, share_concentration, whole);
  target += log_dirichlets(log_profile, profile_concentration, members);
}
