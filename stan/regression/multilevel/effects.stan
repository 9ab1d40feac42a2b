// Each group has effects, which are normal with its grouping's SDs and correlations.
functions {
  // These effects come with their density, and with the sampler's rescaling. Near its peak, the log
  // likelihood of a group's effects u is about sharpness * (pull' u - u' information u / 2). With
  // the prior, that gives u a rough mean and variance, and z is u's standardised distance from that
  // mean. This is the non-centred form for a group that says little, and the centred form for one
  // that says much.
  #if scalar
  vector normal_effects_lp(vector z, real sd, real sharpness, data vector information,
                           vector pull) {
    vector[rows(z)] narrowing = inv_sqrt(1 + sharpness * square(sd) * information);
    vector[rows(z)] standard = narrowing .* (z + sharpness * sd * narrowing .* pull);
    target += std_normal_lpdf(standard) + sum(log(narrowing));
    return sd * standard;
  }
  #end
  #if several

  // A row for each group, with the covariance root * root'. Every group's precision has a Cholesky
  // factor C, which is worked out for all groups at once.
  matrix correlated_effects_lp(vector z, matrix root, real sharpness, data matrix information,
                               vector pull) {
    int E = rows(root);
    int J = rows(information);
    matrix[J, E] noise = to_matrix(z, E, J)';
    matrix[J, E] standard = to_matrix(pull, E, J)' * (sharpness * root);
    array[E, E] vector[J] C;
    for (a in 1:E) {
      for (b in 1:a) {
        C[a, b] = information * to_vector(sharpness * root[:, a] * root[:, b]') + (a == b);
        for (c in 1:(b - 1)) {
          C[a, b] -= C[a, c] .* C[b, c];
        }
        C[a, b] = a == b ? sqrt(C[a, b]) : C[a, b] ./ C[b, b];
      }
      for (b in 1:(a - 1)) {
        standard[:, a] -= C[a, b] .* standard[:, b];
      }
      standard[:, a] ./= C[a, a];
      target += -sum(log(C[a, a]));
    }
    standard += noise;
    for (back in 1:E) {
      int a = E + 1 - back;
      for (b in (a + 1):E) {
        standard[:, a] -= C[b, a] .* standard[:, b];
      }
      standard[:, a] ./= C[a, a];
    }
    target += std_normal_lpdf(to_vector(standard));
    return standard * root';
  }
  #end
  #if correlated

  // The Cholesky factor of a correlation matrix, from the partial correlations below its diagonal.
  // An LKJ prior is the same as independent beta priors on partial_cor, which is (1 + these) / 2.
  matrix correlation_root(vector partial, data int Q) {
    matrix[Q, Q] root = rep_matrix(0, Q, Q);
    for (a in 1:Q) {
      real left = 1;
      for (b in 1:(a - 1)) {
        real r = partial[choose(a - 1, 2) + b];
        root[a, b] = r * left;
        left *= sqrt(1 - square(r));
      }
      root[a, a] = left;
    }
    return root;
  }
  #end
  #if by_category

  // Each category has independent effects of these terms, and the reference's are taken from them.
  matrix by_category(matrix root, data int W) {
    matrix[W, W] contrasts = cholesky_decompose(add_diag(rep_matrix(0.5, W, W), 0.5));
    matrix[rows(root) * W, rows(root) * W] whole;
    for (a in 1:rows(root)) {
      for (b in 1:rows(root)) {
        whole[(a * W - W + 1):(a * W), (b * W - W + 1):(b * W)] = root[a, b] * contrasts;
      }
    }
    return whole;
  }

  matrix effects_by_category(matrix effect, data matrix Z, data array[] int group,
                             data matrix to_categories) {
    int W = rows(to_categories);
    matrix[rows(Z), W] total = rep_matrix(0, rows(Z), W);
    for (q in 1:cols(Z)) {
      for (w in 1:W) {
        vector[rows(effect)] of_term = effect[:, q * W - W + w];
        total[:, w] += Z[:, q] .* of_term[group];
      }
    }
    return total * to_categories;
  }
  #end
  #if by_row

  vector effects_by_row(matrix effect, data matrix Z, data array[] int group) {
    vector[rows(Z)] total = rep_vector(0, rows(Z));
    for (q in 1:cols(Z)) {
      vector[rows(effect)] of_term = effect[:, q];
      total += Z[:, q] .* of_term[group];
    }
    return total;
  }
  #end
}
data {
  int<lower=1> n_sds;
  int<lower=0> n_coarse;           // the effects of coarser groupings, which pull on the others
  #if correlated
  int<lower=1> n_partials;
  #end
  #if sharpened
  real sigma_0;                    // at which the sharpness is 1
  #end
}
