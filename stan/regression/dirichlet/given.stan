// Each unit's effect is a parameter without a prior. The urn sampler adds that of its cluster.
data {
  int<lower=1> U;
  array[N] int unit;
}
parameters {
  vector[U] unit_effect;
}
