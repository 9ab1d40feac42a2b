// Ideal points: P(yea) = Phi(position . discrimination - difficulty). An ordinal item has several
// thresholds, of which the difficulty is the middle one. Missing answers are left out.
//
data {
  real<lower=0> slope_sd;
  int<lower=1> M;                  // answers
  #if ordinal
  int<lower=3> K;                  // the most categories that an item has
  array[M] int cell;
  array[M] int below;              // the answer's thresholds, as places in `ends`
  array[M] int above;
  array[J] int middle;
  matrix[J, K - 2] shape_origin;
  matrix[J, K - 2] shape_scale;
  #else
  matrix[N, J] side;               // 1 for a yea, -1 for a nay and 0 for neither
  #end
  #if predictors
  int<lower=1> R;
  matrix[R, N] basis;              // of the centred predictors, with orthonormal rows
  #end
}
#if ordinal
parameters {
  matrix[J, K - 2] shape_z;
}
#else
transformed data {
  vector[N * J] against = -to_vector(side) / sqrt2();
}
#end
model {
  matrix[J, D] discrimination = of_column[:, 1:D];
  vector[J] difficulty = -of_column[:, D + 1];
  #if ordinal
  matrix[J, K - 2] log_gap = shape_origin + shape_scale .* shape_z;
  #end
  target += normal_lpdf(to_vector(discrimination) | 0, slope_sd);
  target += normal_lpdf(difficulty | 0, intercept_sd);
  #if predictors
  // A regression of the positions under Zellner's prior with g = N, which is integrated out.
  matrix[R, D] fitted = basis * position;
  matrix[D, D] unexplained = identity_matrix(D) - fitted' * fitted * (N / (square(N) - 1.0));
  target += -0.5 * (R * D * log1p(N) + (N - 1) * log_determinant(unexplained));
  #end
  matrix[N, J] eta = append_col(position, rep_vector(1, N)) * of_column';
  // erfc(z) is 2 Phi(-z sqrt(2)).
  #if ordinal
  target += std_normal_lpdf(to_vector(log_gap));
  matrix[J, K - 1] steps;
  steps[:, 1] = rep_vector(0, J);
  for (k in 2:(K - 1)) {
    steps[:, k] = steps[:, k - 1] + exp(log_gap[:, k - 1]);
  }
  vector[J * (K - 1)] cuts = to_vector(steps - rep_matrix(to_vector(steps)[middle], K - 1));
  vector[J * (K - 1) + 2] ends = append_row(cuts, [-1e100, 1e100]');
  vector[M] own = to_vector(eta)[cell];
  // Each answer is mirrored into the upper tail, where a difference keeps its digits.
  vector[M] z = fmax(ends[below] - own, own - ends[above]) * inv(sqrt2());
  vector[M] width = (ends[above] - ends[below]) * inv(sqrt2());
  target += sum(log(erfc(z) - erfc(z + width))) - M * log2();
  #else
  vector[N * J] twice = erfc(against .* to_vector(eta));
  int h = (N * J) %/% 4;  // one logarithm serves four cells
  target += sum(log(segment(twice, 1, h) .* segment(twice, h + 1, h)
                    .* segment(twice, 2 * h + 1, h) .* segment(twice, 3 * h + 1, h)));
  target += sum(log(tail(twice, N * J - 4 * h))) - M * log2();
  #end
}
