// The priors, each on the quantity that it was stated for, and the Jacobian from z.
vector[D] stated = theta;
stated[P + 1] = intercept - shift;
if (C > 0) {
  stated[P + 3:P + 2 + C] = thresholds + shift;
}
target += log_priors(stated, prior_kind, prior_parameters) + log_prior_constant;
if (M_rank > 0) {
  target += std_normal_lpdf(joint_root * (stated[joint_index] - joint_mean));
}
target += log_stretch(origin + basis * z, support) + log_det_basis;
