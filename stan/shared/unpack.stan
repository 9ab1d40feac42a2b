vector[P] beta = head(theta, P);
real intercept = theta[P + 1];
real dispersion = pow(theta[P + 2], dispersion_power);
vector[C] thresholds;
if (C > 0) {
  vector[C] steps = cumulative_sum(theta[P + 3:P + 2 + C]);
  thresholds = steps + (steps[1] - steps[anchor]);
}
real shift = P > 0 ? dot_product(prior_shift, beta) : 0;
