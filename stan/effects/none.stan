// A regression without group effects.
functions {
  #include family.stan

  #include shared/functions.stan
}
data {
  #include shared/data.stan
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
    vector[N] log_p = log_kernel(eta, thresholds, dispersion, y, trials, level, first_row, safe);
    target += constant + dot_product(weight, log_p);
  }
}
