// Multinomial logit: P(y = k) is proportional to exp(eta[k]).
functions {
  // Of each row. `chosen` is its category's place in eta, column by column.
  vector log_likelihood(matrix eta, data array[] int chosen) {
    #if far_tails
    vector[rows(eta)] top = eta[:, 1];
    for (k in 2:cols(eta)) {
      top = fmax(top, eta[:, k]);
    }
    vector[rows(eta)] total = exp(eta - rep_matrix(top, cols(eta))) * rep_vector(1, cols(eta));
    return to_vector(eta)[chosen] - top - log(total);
    #else
    return to_vector(eta)[chosen] - log(exp(eta) * rep_vector(1, cols(eta)));
    #end
  }
}
data {
  array[N] int chosen;
}
