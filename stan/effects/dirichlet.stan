// A regression with Dirichlet-process effects: psi ~ G and G ~ DP(m, N(0, tau^2)).
//
// G is H atoms with stick-breaking weights, and each unit's atom is summed out. The data identify
// the intercept plus the mean of G, so theta holds that sum and the atoms are centred.
functions {
  #include family.stan

  #include shared/functions.stan
}
data {
  #include shared/data.stan

  int<lower=2> H;
  // A unit is a group, or a row. The sparse J by N matrix counts how often each has each row.
  int<lower=1> J;
  int<lower=1> entries;
  row_vector[entries] entry_count;
  array[entries] int entry_row;
  array[J + 1] int unit_start;
  int<lower=0, upper=1> per_row;   // each row is `weight` units of its own
  // Above 0 where the effects' spread cannot be told from the link's error, whose variance this
  // is. theta is then on the scale on which the two together have that variance.
  real<lower=0> error_variance;
}
transformed data {
  real constant = dot_product(weight, log_constant(y, trials));
}
parameters {
  vector[D_free] z;
  vector[H - 1] stick_z;
  vector[H] atom_z;
}
transformed parameters {
  vector[D] theta = constrain(origin + basis * z, support);
}
model {
  #include shared/unpack.stan

  real m = theta[D - 1];
  real tau = theta[D];
  // A Beta(1, m) break from a standard normal: the share left over is Phi(-stick_z)^(1 / m).
  // log Phi(-u) is written as -log(1 + Phi(u) / Phi(-u)), which keeps its digits in both tails.
  vector[H - 1] log_left = -log1p(erfc(-stick_z / sqrt2()) ./ erfc(stick_z / sqrt2())) / m;
  row_vector[H] log_share = (append_row(log1m_exp(log_left), 0)
                             + append_row(0, cumulative_sum(log_left)))';
  row_vector[H] share = exp(log_share);
  real mean_of_G = tau * dot_product(share, atom_z);
  vector[H] atom = tau * atom_z - mean_of_G;
  target += std_normal_lpdf(stick_z) + std_normal_lpdf(atom_z);

  if (error_variance == 0) {
    shift += mean_of_G;            // the prior is on the uncentred intercept or thresholds
  }
  #include shared/priors.stan

  if (!prior_only) {
    #include shared/predictor.stan
    if (error_variance > 0) {
      real s = sqrt(1 + dot_product(share, square(atom)) / error_variance);
      eta *= s;
      thresholds *= s;
    }
    target += constant;
    if (per_row && !safe) {
      vector[N] p = rep_vector(0, N);
      for (h in 1:H) {
        p += share[h] * exp(log_kernel(eta + atom[h], thresholds, dispersion, y, trials, level,
                                       first_row, safe));
      }
      target += dot_product(weight, log(p));
    } else {
      matrix[N, H] log_p;          // of each row at each atom
      for (h in 1:H) {
        log_p[:, h] = log_kernel(eta + atom[h], thresholds, dispersion, y, trials, level,
                                 first_row, safe);
      }
      for (j in 1:J) {
        int from = unit_start[j];
        int to = unit_start[j + 1] - 1;
        real log_unit = log_sum_exp(log_share + entry_count[from:to] * log_p[entry_row[from:to]]);
        target += per_row ? weight[j] * log_unit : log_unit;
      }
    }
  }
}
