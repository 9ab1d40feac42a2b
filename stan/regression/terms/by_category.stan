data {
  // Each category but the reference has its own intercept and slopes, one after another.
  int<lower=1> P_each;
  int<lower=1> P_by_category;
  #if likelihood
  matrix[N, P_each] X;             // any intercept's ones, and the predictors in their own units
  #end
}
