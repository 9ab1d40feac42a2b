#include shared/gaussian.stan

// log(erfc(z) - erfc(z + width)).
vector log_between(vector z, vector width, data int safe) {
  if (safe) {
    vector[rows(z)] excess = excess_over_25(z);
    vector[rows(z)] near = z - excess;
    // Further out the density falls faster, as it does over a wider interval at 25.
    return log(erfc(near) - erfc(near + width .* (1 + excess / 25))) + log_decay(excess);
  }
  return log(erfc(z) - erfc(z + width));
}

// Ordered probit: P(y <= r) = Phi(thresholds[r] - eta). Each middle category is mirrored into
// the upper tail, where the difference of two probabilities keeps its digits.
vector log_kernel(vector eta, vector thresholds, real dispersion, data vector y, data vector trials,
                  array[] int level, array[] int first_row, data int safe) {
  int N = rows(eta);
  int C = rows(thresholds);
  int start = first_row[2];        // the middle categories are rows start to stop
  int stop = first_row[C + 1] - 1;
  vector[N] z = eta * inv(sqrt2());
  vector[C] cut = thresholds * inv(sqrt2());
  vector[C] centre = 0.5 * (cut + append_row(cut[1], head(cut, C - 1)));
  vector[C] half = cut - centre;
  vector[C] width = 2 * half;
  array[stop - start + 1] int k = level[start:stop];
  return append_row(append_row(log_erfc(head(z, start - 1) - cut[1], safe),
                               log_between(abs(z[start:stop] - centre[k]) - half[k], width[k], safe)),
                    log_erfc(cut[C] - tail(z, N - stop), safe));
}

vector log_constant(data vector y, data vector trials) {
  return rep_vector(-log2(), rows(y));
}
