// A regression without group effects.
functions {
  #include family.stan

  #include shared/functions.stan

  // The weighted log likelihood of rows `from` to `to`, for sharing one chain among cores.
  real log_likelihood_of_part(array[] int level, int from, int to, vector beta, real intercept,
                              vector thresholds, real dispersion, data matrix X,
                              data vector eta_offset, data vector y, data vector trials,
                              data vector weight, data array[] int first_row, data int safe) {
    array[size(first_row)] int first_here;
    for (l in 1:size(first_row)) {
      int first = first_row[l];
      first_here[l] = (first < from ? from : (first > to ? to + 1 : first)) - from + 1;
    }
    return dot_product(weight[from:to],
                       log_kernel(X[from:to] * beta + intercept + eta_offset[from:to], thresholds,
                                  dispersion, y[from:to], trials[from:to], level, first_here, safe));
  }
}
data {
  #include shared/data.stan

  int<lower=0> grain;              // rows in a part, or 0 for a chain on one core
}
transformed data {
  real constant = dot_product(weight, log_constant(y, trials));
}
parameters {
  vector[D_free] z;
}
transformed parameters {
  vector[D] theta = constrain(origin + basis * z, support);
}
model {
  #include shared/unpack.stan

  #include shared/priors.stan

  if (!prior_only) {
    target += constant;
    if (grain > 0) {
      target += reduce_sum_static(log_likelihood_of_part, level, grain, beta, intercept, thresholds,
                                  dispersion, X, eta_offset, y, trials, weight, first_row, safe);
    } else {
      #include shared/predictor.stan
      target += dot_product(weight, log_kernel(eta, thresholds, dispersion, y, trials, level,
                                               first_row, safe));
    }
  }
}
