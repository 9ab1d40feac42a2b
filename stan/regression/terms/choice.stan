data {
  int<lower=1> P_choice;
  #if likelihood
  matrix[N * K, P_choice] X_choice;  // the first category's rows, and then the next one's
  #end
}
