data {
  int<lower=2> K;                  // categories
  int<lower=1> W;                  // those that are not the reference
  matrix[W, K] to_categories;      // puts a zero in the reference's place
}
