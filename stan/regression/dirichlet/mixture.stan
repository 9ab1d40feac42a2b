data {
  #if groups
  // A sparse U by N matrix counts how often each group has each row.
  int<lower=1> U;
  int<lower=1> entries;
  row_vector[entries] entry_count;
  array[entries] int entry_row;
  array[U + 1] int group_start;
  #end
  #if identified_scale
  real<lower=0> error_variance;    // of the link
  #end
}
model {
  // The likelihood, with each unit's atom summed out.
  vector[H] atom = dp_sd * atom_z - mean_of_G;
  vector[N] eta = $predictor;
  #if identified_scale
  // With one answer for each unit, the effects cannot be told from the link's error. The
  // parameters are on the scale on which the two together have the variance of that error.
  real stretch = sqrt(1 + dot_product(share, square(atom)) / error_variance);
  eta *= stretch;
  #end
  #if chances
  #if by_odds
  vector[N] chance = inv(rarity(eta, atom, $arguments)) * share';
  #else
  vector[N] chance = rep_vector(0, N);
  for (h in 1:H) {
    chance += share[h]
              * exp(log_likelihood(eta + atom[h], $arguments));
  }
  #end
  target += dot_product(weight, log(chance))$constant;
  #else
  #if by_odds
  matrix[N, H] log_p = -log(rarity(eta, atom, $arguments));
  #else
  matrix[N, H] log_p;
  for (h in 1:H) {
    log_p[:, h] = log_likelihood(eta + atom[h], $arguments);
  }
  #end
  #end
  #if groups
  vector[U] of_group;
  for (j in 1:U) {
    int from = group_start[j];
    int to = group_start[j + 1] - 1;
    of_group[j] = log_sum_exp(log_share + entry_count[from:to] * log_p[entry_row[from:to]]);
  }
  target += sum(of_group)$constant;
  #end
  #if rows_in_logs
  vector[N] of_row;
  for (n in 1:N) {
    of_row[n] = log_sum_exp(log_share + log_p[n]);
  }
  target += dot_product(weight, of_row)$constant;
  #end
}
