data {
  int<lower=1> P_$name;
  #if likelihood
  matrix[N, P_$name] X_$name;  // $columns
  #end
  #if residual_sd
  vector[P_$name] x_mean_$name;
  #end
}
#if likelihood
model {
  vector[N] $name = $value;
}
#end
