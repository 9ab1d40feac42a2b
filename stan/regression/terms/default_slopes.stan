data {
  // The slopes' default prior. `standardise` carries them to the effects of typical changes in
  // the centred predictors, as multiples of a large effect. A factor's columns share a term.
  int n_default;
  int n_terms;
  matrix[n_default, P] standardise;
  matrix[n_terms, n_default] in_term;
  vector[n_terms] term_size;
  real slope_df;
}
model {
  {
    // Each term's slopes are Student-t, with a constant that is part of log_prior_constant.
    vector[n_terms] squares = in_term * square(standardise * beta);
    #if relative
    // Their scale follows the SD of what the predictors leave unexplained.
    real unexplained = $variance;
    squares /= unexplained;
    target += -0.5 * n_default * log(unexplained);
    #end
    target += -0.5 * dot_product(slope_df + term_size, log1p(squares / slope_df));
  }
}
