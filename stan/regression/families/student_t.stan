// Student-t: y has the location eta, the scale sigma and nu degrees of freedom.
functions {
  // Of each row.
  #if sigma_varies
  vector log_likelihood(vector eta, vector sigma, real nu, data vector y) {
    vector[rows(y)] squares = square((y - eta) ./ sigma) / nu;
  #else
  vector log_likelihood(vector eta, real sigma, real nu, data vector y) {
    vector[rows(y)] squares = square(y - eta) / (nu * square(sigma));
  #end
    return -0.5 * (nu + 1) * log1p(squares) - (log(sigma) + (0.5 * log(nu) + lbeta(0.5 * nu, 0.5)));
  }
}
data {
  vector[N] y;
}
