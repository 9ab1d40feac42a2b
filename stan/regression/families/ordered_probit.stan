// Ordered probit: P(y <= r) = Phi(thresholds[r] - eta).
functions {
  #include shared/gaussian.stan

  // log(erfc(z) - erfc(z + width)).
  vector log_between(vector z, vector width) {
    #if far_tails
    vector[rows(z)] excess = excess_over_25(z);
    vector[rows(z)] near = z - excess;
    // Further out the density falls faster, as it does over a wider interval at 25.
    return log(erfc(near) - erfc(near + width .* (1 + excess / 25))) + log_decay(excess);
    #else
    return log(erfc(z) - erfc(z + width));
    #end
  }

  // Of each row, less its part of log_constant. Each middle category is mirrored into the upper
  // tail, where the difference of two probabilities keeps its digits.
  #if relaxed
  vector log_likelihood(vector eta, vector below, vector above, vector scale,
                        data vector open_below, data vector open_above) {
    vector[rows(eta)] shrink = inv(scale * sqrt2());
    vector[rows(eta)] up = (above - eta) .* shrink + open_above;
    vector[rows(eta)] down = (eta - below) .* shrink + open_below;
    return log_between(-fmin(up, down), up + down);
  }
  #else
  vector log_likelihood(vector eta, vector thresholds, data array[] int y,
                        data array[] int is_lowest, data array[] int is_highest) {
    int N = rows(eta);
    int C = rows(thresholds);
    int start = sum(is_lowest) + 1;  // the middle categories are rows start to stop
    int stop = N - sum(is_highest);
    vector[N] z = eta * inv(sqrt2());
    vector[C] cut = thresholds * inv(sqrt2());
    vector[C] centre = 0.5 * (cut + append_row(cut[1], head(cut, C - 1)));
    vector[C] half = cut - centre;
    vector[C] width = 2 * half;
    array[stop - start + 1] int k = y[start:stop];
    #if threads
    return append_row(append_row(log_erfc(head(z, start - 1) - cut[1]),
                                 log_between(abs(z[start:stop] - centre[k]) - half[k], width[k])),
                      log_erfc(cut[C] - tail(z, N - stop)));
    #else
    vector[N] log_p = rep_vector(0, N);
    log_p[1:(start - 1)] += log_erfc(z[1:(start - 1)] - cut[1]);
    log_p[start:stop] += log_between(abs(z[start:stop] - centre[k]) - half[k], width[k]);
    log_p[(stop + 1):N] += log_erfc(cut[C] - z[(stop + 1):N]);
    return log_p;
    #end
  }
  #end
}
data {
  array[N] int y;                  // the category, from 1
  #if relaxed
  array[N] int y_next;
  #else
  array[N] int is_lowest;
  array[N] int is_highest;
  #end
}
transformed data {
  real log_constant = -log2() * sum(weight);
}
