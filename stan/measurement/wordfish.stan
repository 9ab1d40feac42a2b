// Wordfish: a count has the log mean document_effect + word_effect + position * slope. It is
// negative binomial with the variance mean + mean^2 / phi, or Poisson.
//
data {
  matrix[N, J] y;
  real spread_origin;
  real spread_scale;
  vector[J] lean;                  // how far each slope follows their SD, for the sampler
  #if dispersed
  int<lower=1> L;
  vector[L] counts;                // the distinct values of y
  vector[L] times;                 // and how often each occurs
  matrix[1, 1] shape_origin;
  matrix[1, 1] shape_scale;
  #end
}
parameters {
  real spread_z;
  #if dispersed
  matrix[1, 1] shape_z;
  #end
}
transformed data {
  real log_factorials = sum(lgamma(to_vector(y) + 1));
}
model {
  real slope_sd = exp(spread_origin + spread_scale * spread_z);
  vector[J] slope = of_column[:, 1] .* exp(lean * (spread_scale * spread_z));
  vector[J] word_effect = of_column[:, 2];
  vector[N] document_effect = free[:, 2] - mean(free[:, 2]);
  #if dispersed
  real phi = exp(shape_origin[1, 1] + shape_scale[1, 1] * shape_z[1, 1]);
  #end
  target += std_normal_lpdf(slope_sd) + log2();
  target += log(slope_sd) + sum(lean) * spread_scale * spread_z;  // the Jacobian
  target += normal_lpdf(slope | 0, slope_sd);
  target += normal_lpdf(word_effect | 0, intercept_sd);
  // Given that they sum to zero.
  target += normal_lpdf(document_effect | 0, intercept_sd) - normal_lpdf(0 | 0, intercept_sd);
  matrix[N, 3] left = append_col(append_col(position, rep_vector(1, N)), document_effect);
  matrix[J, 3] right = append_col(append_col(slope, word_effect), rep_vector(1, J));
  vector[N * J] eta = to_vector(left * right');
  target += sum(left .* (y * right)) - log_factorials;  // the first is the sum of y * eta
  #if dispersed
  target += normal_lpdf(log(phi) | 1, 2);
  vector[N * J] log_total = log(exp(eta) + phi);
  target += dot_product(times, lgamma(counts + phi)) + N * J * (phi * log(phi) - lgamma(phi));
  target += -dot_product(to_vector(y), log_total) - phi * sum(log_total);
  #else
  target += -sum(exp(eta));
  #end
}
