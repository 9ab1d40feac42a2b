// The predictors in cs() have a slope for each threshold, beta_cs. The prior is restricted to
// slopes that keep the thresholds of every fitted row in order, and so lacks its constant.
functions {
  // Neighbouring slopes are drawn towards each other, ever more as their difference would close
  // the gap between their thresholds in some row. `reach` is the largest share that it closes.
  real reach(vector difference, real gap, data matrix extremes) {
    return max(extremes * difference) / gap + 1e-12;
  }

  vector kept_in_order(vector free, vector thresholds, data matrix extremes) {
    int C = rows(thresholds);
    matrix[cols(extremes), C] given = to_matrix(free, C, cols(extremes))';
    matrix[cols(extremes), C] slopes = given;
    for (r in 2:C) {
      vector[cols(extremes)] difference = given[:, r] - given[:, r - 1];
      real u = reach(difference, thresholds[r] - thresholds[r - 1], extremes);
      slopes[:, r] = slopes[:, r - 1] + difference * (tanh(u) / u);
    }
    return to_vector((slopes + (given - slopes) * rep_matrix(1.0 / C, C, C))');
  }

  real kept_in_order_jacobian(vector free, vector thresholds, data matrix extremes) {
    int C = rows(thresholds);
    matrix[cols(extremes), C] given = to_matrix(free, C, cols(extremes))';
    real total = 0;
    for (r in 2:C) {
      real u = reach(given[:, r] - given[:, r - 1], thresholds[r] - thresholds[r - 1], extremes);
      total += (cols(extremes) - 1) * log(tanh(u) / u) + 2 * (log2() - u - log1p_exp(-2 * u));
    }
    return total;
  }
}
data {
  int<lower=1> K_cs;               // predictors
  int<lower=1> P_cs;               // slopes
  #if likelihood
  matrix[N, K_cs] X_cs;
  #end
  vector[K_cs] x_mean_cs;
  int<lower=1> n_extremes;
  matrix[n_extremes, K_cs] extremes;  // the outermost rows, less that mean
}
#if likelihood
model {
  row_vector[K_cs] none = rep_row_vector(0, K_cs);
  matrix[C + 2, K_cs] at_ends = append_row(none, append_row(to_matrix(beta_cs, C, K_cs), none));
  for (k in 1:K_cs) {
    vector[C + 2] of_predictor = at_ends[:, k];
    below -= X_cs[:, k] .* of_predictor[y];
    above -= X_cs[:, k] .* of_predictor[y_next];
  }
}
#end
