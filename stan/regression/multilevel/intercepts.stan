data {
  int<lower=1> J$g;
  #if likelihood
  array[N] int group$g;
  #end
  int sd_at$g;
  // For the sampler's rescaling of the effects.
  vector[J$g] information$g;
  vector[J$g] pull$g;
  matrix[J$g, D] pull_by_z$g;
  #if conditioned
  matrix[J$g, n_coarse] pull_by_coarse$g;
  #end
}
parameters {
  vector[J$g] effect_z$g;
}
model {
  vector[J$g] pull_here$g = pull$g + pull_by_z$g * z;
  #if conditioned
  pull_here$g += pull_by_coarse$g * $coarse;
  #end
  vector[J$g] effect$g = normal_effects_lp(
    effect_z$g, group_sd[sd_at$g], $sharpness, information$g, pull_here$g);
}
