data {
  // Equal rows are merged into one with their total weight, and sorted by outcome.
  int<lower=1> N;
  vector[N] weight;
}
