vector[P] beta = head(theta, P);
real intercept = theta[P + 1];
real dispersion = pow(theta[P + 2], dispersion_power);
vector[C] thresholds;
if (C > 0) {
  thresholds = cumulative_sum(theta[P + 3:P + 2 + C]);
}
vector[N] eta = eta_offset + intercept;
real shift = 0;
if (P > 0) {
  eta += X * beta;
  shift = dot_product(prior_shift, beta);
}
