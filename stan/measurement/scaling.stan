// The positions have mean 0, SD 1 and no correlation, and their prior is uniform among all that do.
functions {
  // Orthonormal columns, each from the part of a's that the earlier ones leave.
  matrix orthonormal(matrix a) {
    matrix[rows(a), cols(a)] q;
    for (d in 1:cols(a)) {
      vector[rows(a)] rest = a[:, d];
      for (e in 1:(d - 1)) {
        rest -= q[:, e] * dot_product(q[:, e], a[:, d]);
      }
      q[:, d] = rest * inv_sqrt(dot_self(rest));
    }
    return q;
  }
}
data {
  int<lower=3> N;                  // rows: members or documents
  int<lower=1> J;                  // columns: items or words
  int<lower=1> D;                  // dimensions
  int<lower=1> P;                  // parameters of a row
  real<lower=0> intercept_sd;
  // For the sampler's rescaling. Either the rows' parameters or the columns' are few, and are
  // rescaled together. The many are rescaled in G groups of Q, given the few.
  int<lower=1> F;
  int<lower=1> G;
  int<lower=1> Q;
  vector[F] few_origin;
  matrix[F, F] few_root;
  vector[G * Q] many_origin;
  matrix[G * Q, F] many_by_few;
  matrix[G, Q * Q] many_root;
  matrix[N, D] guide;              // a first guess of the positions, which fixes their orientation
  vector[P] pin;
  real log_constant;               // of the rescaling
}
parameters {
  vector[F] few_z;
  matrix[G, Q] many_z;
}
model {
  // The sampler's rescaling.
  vector[F] few = few_origin + few_root * few_z;
  matrix[G, Q] many = to_matrix(many_origin + many_by_few * few_z, G, Q);
  for (q in 1:Q) {
    many += many_root[:, (q * Q - Q + 1):(q * Q)] .* rep_matrix(many_z[:, q], Q);
  }
  #if few_rows
  matrix[N, P] free = to_matrix(few, N, P);
  matrix[J, D + 1] of_column = many;
  #else
  matrix[N, P] free = many;
  matrix[J, D + 1] of_column = to_matrix(few, J, D + 1);
  #end
  target += log_constant;

  // The mean, scale and rotation of `free` have no part in the model, so any density may hold them.
  row_vector[P] centre = rep_row_vector(1.0 / N, N) * free;
  matrix[N, D] unit = orthonormal(free[:, 1:D] - rep_matrix(centre[1:D], N));
  matrix[N, D] position = unit * (orthonormal(unit' * guide) * sqrt(N - 1.0));
  matrix[D, D] stretch = position' * free[:, 1:D] / (N - 1.0);
  target += normal_lpdf(centre' | 0, pin) - (N - 1 - D) * log_determinant(stretch);
  target += normal_lpdf(to_vector(stretch) | to_vector(identity_matrix(D)), pin[1]);
}
