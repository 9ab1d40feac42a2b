data {
  int<lower=1> P;
  #if likelihood
  matrix[N, P] X;                  // the predictors, in their own units
  #end
  vector[P] x_mean;
}
