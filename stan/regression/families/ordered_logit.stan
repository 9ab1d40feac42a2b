// Ordered logit: P(y <= r) = F(thresholds[r] - eta), with F = inv_logit.
functions {
  #if far_tails
  #include shared/far_logistic.stan

  #end
  // Of each row. Between the thresholds lo and hi, F(hi - eta) - F(lo - eta) is
  // F(hi - eta) F(eta - lo) (1 - exp(lo - hi)), which subtracts no probabilities.
  #if relaxed
  vector log_likelihood(vector eta, vector below, vector above, vector scale,
                        data vector open_below, data vector open_above) {
    vector[rows(eta)] up = (above - eta) ./ scale + open_above;
    vector[rows(eta)] down = (eta - below) ./ scale + open_below;
    #if far_tails
    return log1m_exp(-up - down) + log_logistic(up) + log_logistic(down);
    #else
    return log1m_exp(-up - down) + log(inv_logit(up) .* inv_logit(down));
    #end
  }
  #else
  vector log_likelihood(vector eta, vector thresholds, data array[] int y) {
    int K = rows(thresholds) + 1;
    real never = 1e100;  // stands for the infinite ends of the scale
    vector[K] lo = append_row(-never, thresholds);
    vector[K] hi = append_row(thresholds, never);
    vector[K] log_gap = log1m_exp(lo - hi);
    #if far_tails
    return log_gap[y] + log_logistic(hi[y] - eta) + log_logistic(eta - lo[y]);
    #else
    return log_gap[y] + log(inv_logit(hi[y] - eta) .* inv_logit(eta - lo[y]));
    #end
  }
  #end
  #if by_odds

  // One over each row's probability, with each atom added to eta. With A = exp(eta - hi) and
  // B = exp(lo - eta), that is (1 + A B + A exp(atom) + B exp(-atom)) / (1 - A B), so no pair needs
  // an exp of its own.
  matrix rarity(vector eta, vector atom, vector thresholds, data array[] int y) {
    int K = rows(thresholds) + 1;
    vector[K] lo = append_row(-1e100, thresholds);
    vector[K] hi = append_row(thresholds, 1e100);
    vector[K] stretch = -inv(expm1(lo - hi));
    vector[rows(eta)] own = stretch[y];
    return append_col(append_col(own .* exp(eta - hi[y]), own .* exp(lo[y] - eta)), 2 * own - 1)
           * append_col(append_col(exp(atom), exp(-atom)), rep_vector(1, rows(atom)))';
  }
  #end
}
data {
  array[N] int y;                  // the category, from 1
  #if relaxed
  array[N] int y_next;
  #end
}
