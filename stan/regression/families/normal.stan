// Normal: y has the mean eta and the standard deviation sigma. Many rows may come as a few weighted
// ones with the same means and cross-products, which are all that the likelihood depends on.
functions {
  // Of each row.
  #if sigma_varies
  vector log_likelihood(vector eta, vector sigma, data vector y) {
    return -0.5 * square((y - eta) ./ sigma) - log(sigma * sqrt(2 * pi()));
  }
  #else
  vector log_likelihood(vector eta, real sigma, data vector y) {
    return square(y - eta) * (-0.5 / square(sigma)) - log(sigma * sqrt(2 * pi()));
  }
  #end
}
data {
  vector[N] y;
}
