functions {
  // For each row h of H, the probability that $n normals with the covariance S are all below h.
  // Plackett's identity gives its change as the first one's covariances grow from zero: a density
  // of two of them times the probability of the others. `node` and `weight` integrate that.
  vector orthant_$n(matrix H, matrix S, data vector node, data vector node_weight) {
    int M = rows(H);
    vector[M] first = H[:, 1];
    vector[M] change = rep_vector(0, M);
    for (i in 1:rows(node)) {
      vector[$less_1] c = node[i] * S[2:$n, 1];
      matrix[M, $less_1] G = H[:, 2:$n] - first * (c' / S[1, 1]);
      matrix[$less_1, $less_1] V = S[2:$n, 2:$n] - c * (c' / S[1, 1]);
      for (j in 1:$less_1) {
        vector[M] second = G[:, j];
        vector[M] density = exp(square(second) * (-0.5 / V[j, j]));
        #if others
        array[$less_2] int rest;
        for (a in 1:$less_2) {
          rest[a] = a + (a >= j);
        }
        row_vector[$less_2] slope = V[j, rest] / V[j, j];
        density .*= orthant_$less_2(G[:, rest] - second * slope,
                              V[rest, rest] - V[rest, j] * slope, node, node_weight);
        #end
        change += density * (node_weight[i] * S[1, j + 1] / sqrt(V[j, j]));
      }
    }
    return orthant_1(H[:, 1:1], S[1:1, 1:1], node, node_weight)
             .* orthant_$less_1(H[:, 2:$n], S[2:$n, 2:$n], node, node_weight)
           + change .* exp(square(first) * (-0.5 / S[1, 1])) / (2 * pi() * sqrt(S[1, 1]));
  }
}
