vector[P] beta = head(theta, P);
real intercept = theta[P + 1];
real dispersion = pow(theta[P + 2], dispersion_power);
vector[C] thresholds;
if (C > 0) {
  thresholds = cumulative_sum(theta[P + 3:P + 2 + C]);
}
real shift = P > 0 ? dot_product(prior_shift, beta) : 0;
vector[N] eta = P > 0 ? X * beta : rep_vector(0, N);
if (C == 0) {
  eta += intercept;
}
if (has_offset) {
  eta += eta_offset;
}
