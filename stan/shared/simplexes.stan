// Simplexes in logs, one above the other in each column, with their symmetric Dirichlet prior.
// `free` has the log odds against each simplex's first element. `place` says which row of it, plus
// one, each element is, and 1 for a first. `members` marks the elements of each simplex.
matrix log_simplexes(matrix free, data array[] int place, data matrix members) {
  matrix[size(place), cols(free)] odds = append_row(rep_row_vector(0, cols(free)), free)[place];
  return odds - members' * log(members * exp(odds));
}

// The Jacobian of the log odds is the product of the elements, which raises each power by one.
real log_dirichlets(matrix log_p, data real concentration, data matrix members) {
  vector[rows(members)] sizes = members * rep_vector(1, cols(members));
  real constant = sum(lgamma(concentration * sizes)) - cols(members) * lgamma(concentration);
  return concentration * sum(log_p) + cols(log_p) * constant;
}
