// Maps free numbers to their supports: 0 the real line, 1 positive, 2 between 0 and 1.
vector constrain(vector free, data array[] int support) {
  vector[rows(free)] value = free;
  for (d in 1:rows(free)) {
    if (support[d] == 1) {
      value[d] = exp(free[d]);
    } else if (support[d] == 2) {
      value[d] = inv_logit(free[d]);
    }
  }
  return value;
}

// The log Jacobian of `constrain`.
real log_stretch(vector free, data array[] int support) {
  real total = 0;
  for (d in 1:rows(free)) {
    if (support[d] == 1) {
      total += free[d];
    } else if (support[d] == 2) {
      total += log_inv_logit(free[d]) + log1m_inv_logit(free[d]);
    }
  }
  return total;
}

// Independent priors. A kind of 0 adds nothing: the value is fixed, or its prior is flat or joint.
real log_priors(vector x, data array[] int kind, data matrix p) {
  real total = 0;
  for (d in 1:rows(x)) {
    if (kind[d] == 1) {
      total += normal_lpdf(x[d] | p[d, 1], p[d, 2]);
    } else if (kind[d] == 2) {
      total += student_t_lpdf(x[d] | p[d, 1], p[d, 2], p[d, 3]);
    } else if (kind[d] == 3) {
      total += cauchy_lpdf(x[d] | p[d, 1], p[d, 2]);
    } else if (kind[d] == 4) {
      total += normal_lpdf(x[d] | 0, p[d, 1]) + log2();
    } else if (kind[d] == 5) {
      total += exponential_lpdf(x[d] | p[d, 1]);
    } else if (kind[d] == 6) {
      total += gamma_lpdf(x[d] | p[d, 1], p[d, 2]);
    } else if (kind[d] == 7) {
      total += inv_gamma_lpdf(x[d] | p[d, 1], p[d, 2]);
    } else if (kind[d] == 8) {
      total += beta_lpdf(x[d] | p[d, 1], p[d, 2]);
    }
  }
  return total;
}
