// Each group has an effect, which is normal with its grouping's SD.
#if likelihood
functions {
  // Each row's effects, summed over the groupings.
  vector effects_of_rows(vector effect, data array[,] int group) {
    vector[size(group[1])] total = effect[group[1]];
    for (g in 2:size(group)) {
      total += effect[group[g]];
    }
    return total;
  }
}
#end
data {
  int<lower=1> G;                  // groupings
  int<lower=1> J;                  // groups of all groupings
  array[J] int grouping;
  #if likelihood
  array[G, N] int group;
  #end
  // For the sampler's rescaling of the effects.
  vector[J] information;
  vector[J] pull;                  // at z = 0
  matrix[J, D] pull_by_z;
  #if several_groupings
  int<lower=0> J_upper;            // groups of coarser groupings, which change the pull on the rest
  array[J_upper] int upper_groups;
  matrix[J, J_upper] pull_by_upper;
  #end
}
parameters {
  vector[J] effect_z;
}
model {
  // The sampler's rescaling of the effects. Near its peak, the log likelihood of an effect u is
  // about pull * u - information * u^2 / 2. With the prior, that gives u a rough mean and variance,
  // and effect_z is u's standardised distance from that mean. This is the non-centred form for a
  // group that says little, and the centred form for one that says much.
  vector[G] group_precision = inv_square(group_sd);
  vector[J] variance = inv(information + group_precision[grouping]);
  vector[J] effect = variance .* (pull + pull_by_z * z) + sqrt(variance) .* effect_z;
  #if several_groupings
  vector[J_upper] upper_effect = effect[upper_groups];
  effect += variance .* (pull_by_upper * upper_effect);
  #end
  target += 0.5 * sum(log(variance));

  // The effects.
  target += normal_lpdf(effect | 0, group_sd[grouping]);
}
