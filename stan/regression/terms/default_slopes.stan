data {
  // The default prior of $beta.
  // `standardise` carries the slopes to the effects of typical changes in the centred predictors,
  // as multiples of a large effect. A factor's columns share a term.
  int n_default$s;
  int n_terms$s;
  matrix[n_default$s, $size] standardise$s;
  #if intercepts
  vector[n_default$s] default_mean$s;  // zero, but for an intercept
  #end
  matrix[n_terms$s, n_default$s] in_term$s;
  vector[n_terms$s] term_size$s;
  real slope_df$s;
}
model {
  {
    // Each term's slopes are Student-t, with a constant that is part of log_prior_constant.
    vector[n_default$s] standard = standardise$s * $beta;
    #if intercepts
    standard -= default_mean$s;
    #end
    vector[n_terms$s] squares = in_term$s * square(standard);
    #if relative
    // Their scale follows the SD of what the predictors leave unexplained.
    real unexplained = $variance;
    squares /= unexplained;
    target += -0.5 * n_default$s * log(unexplained);
    #end
    target += -0.5 * dot_product(slope_df$s + term_size$s,
                                 log1p(squares / slope_df$s));
  }
}
