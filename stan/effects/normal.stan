// A regression with normal intercepts for one or more groupings.
//
// Near its peak, the log likelihood of a group's effect u is about pull * u - information * u^2 / 2.
// With the N(0, sd^2) prior, that gives u an approximate mean and spread, and the sampler moves u's
// standardised distance from that mean. This is the non-centred form for a group that says little
// and the centred form for one that says much. It is a change of variables, not an approximation.
functions {
  #include family.stan

  #include shared/functions.stan
}
data {
  #include shared/data.stan

  int<lower=1> G;                  // groupings; their SDs are the last G entries of theta
  int<lower=1> J;                  // groups of all groupings
  array[J] int grouping;
  array[G, N] int group;
  vector[J] information;
  vector[J] pull;                  // at z = 0
  matrix[J, D_free] pull_by_z;
  int<lower=0> J_upper;            // groups of coarser groupings, which change the pull on the rest
  array[J_upper] int upper_groups;
  matrix[J, J_upper] pull_by_upper;
}
transformed data {
  real constant = dot_product(weight, log_constant(y, trials));
}
parameters {
  vector[D_free] z;
  vector[J] effect_z;
}
transformed parameters {
  vector[D] theta = constrain(origin + basis * z, support);
}
model {
  #include shared/unpack.stan

  #include shared/priors.stan

  vector[G] sds = tail(theta, G);
  vector[G] precisions = inv_square(sds);
  vector[J] variance = inv(information + precisions[grouping]);
  vector[J] effect = variance .* (pull + pull_by_z * z) + sqrt(variance) .* effect_z;
  if (J_upper > 0) {
    vector[J_upper] upper_effect = effect[upper_groups];
    effect += variance .* (pull_by_upper * upper_effect);
  }
  target += normal_lpdf(effect | 0, sds[grouping]) + 0.5 * sum(log(variance));

  if (!prior_only) {
    #include shared/predictor.stan
    for (g in 1:G) {
      eta += effect[group[g]];
    }
    vector[N] log_p = log_kernel(eta, thresholds, dispersion, y, trials, level, first_row, safe);
    target += constant + dot_product(weight, log_p);
  }
}
