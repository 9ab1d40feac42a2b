data {
  int<lower=1> J$g;
  int<lower=1> Q$g;  // terms
  int<lower=1> E$g;  // the effects of one group
  #if likelihood
  array[N] int group$g;
  matrix[N, Q$g] Z$g;  // the terms' columns, centred unless their priors were stated
  #end
  array[Q$g] int sds$g;
  #if correlated
  matrix[choose(Q$g, 2), n_partials] pairs$g;  // picks the correlated pairs
  #end
  // For the sampler's rescaling of the effects.
  matrix[J$g, E$g * E$g] information$g;
  vector[J$g * E$g] pull$g;
  matrix[J$g * E$g, D] pull_by_z$g;
  #if conditioned
  matrix[J$g * E$g, n_coarse] pull_by_coarse$g;
  #end
}
parameters {
  vector[J$g * E$g] effect_z$g;
}
model {
  matrix[E$g, E$g] root$g
    = $root;
  vector[J$g * E$g] pull_here$g = pull$g + pull_by_z$g * z;
  #if conditioned
  pull_here$g += pull_by_coarse$g * $coarse;
  #end
  matrix[J$g, E$g] effect$g = correlated_effects_lp(
    effect_z$g, root$g, $sharpness, information$g, pull_here$g);
}
