// Each unit has an effect from G, and G comes from a Dirichlet process with the precision
// dp_precision and the base distribution normal(0, dp_sd). Here G is H atoms with stick-breaking
// weights. The data identify the intercept plus the mean of G, or the thresholds less it, so those
// are the parameters and the atoms are centred.
data {
  int<lower=2> H;
}
parameters {
  vector[H - 1] stick_z;
  vector[H] atom_z;
}
model {
  // The process. A Beta(1, m) break comes from a standard normal u: the share left over is
  // Phi(-u)^(1 / m). As -log(1 + Phi(u) / Phi(-u)), log Phi(-u) keeps its digits in both tails.
  target += std_normal_lpdf(stick_z) + std_normal_lpdf(atom_z);
  vector[H - 1] log_left = -log1p(erfc(-stick_z / sqrt2()) ./ erfc(stick_z / sqrt2()))
                           / dp_precision;
  row_vector[H] log_share = (append_row(log1m_exp(log_left), 0)
                             + append_row(0, cumulative_sum(log_left)))';
  row_vector[H] share = exp(log_share);
  real mean_of_G = dp_sd * dot_product(share, atom_z);
}
