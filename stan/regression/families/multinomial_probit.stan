// Multinomial probit: each row chooses the category with the highest utility, which is its column
// of eta plus a normal error. The errors have the covariance errors * errors'.
functions {
  vector orthant_1(matrix H, matrix S, data vector node, data vector node_weight) {
    return 0.5 * erfc(H[:, 1] * -inv_sqrt(2 * S[1, 1]));
  }

  // Of each row. `against[k]` takes the utility of category k from that of each other one.
  vector log_likelihood(matrix eta, matrix errors, data array[] matrix against,
                        data array[] int first_row, data vector node, data vector node_weight) {
    vector[rows(eta)] chance;
    for (k in 1:size(against)) {
      int from = first_row[k];
      int to = first_row[k + 1] - 1;
      chance[from:to] = orthant_$most(-eta[from:to] * against[k]', tcrossprod(against[k] * errors),
                                  node, node_weight);
    }
    return log(chance);
  }
}
data {
  int<lower=1> n_chosen;           // the categories that somebody chose
  array[n_chosen + 1] int first_row;
  array[n_chosen] matrix[W, K] against;
  int<lower=1> n_nodes;
  vector[n_nodes] node;
  vector[n_nodes] node_weight;
}
