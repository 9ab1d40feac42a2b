// A proportion with a Beta prior, from one or more polls.
data {
  int<lower=0> polls;
  array[polls] int<lower=0> successes;
  array[polls] int<lower=0> trials;
  real<lower=0> alpha;
  real<lower=0> beta;
}
parameters {
  real<lower=0, upper=1> theta;
}
model {
  target += beta_lpdf(theta | alpha, beta);
  target += binomial_lpmf(successes | trials, theta);
}
