data {
  $data
}
transformed parameters {
  $declarations
  real log_jacobian;
  {
    // The sampler's rescaling. It moves z, whose entries are of about unit scale and uncorrelated,
    // and these lines carry z to the parameters. With the Jacobian, that leaves the model as it is.
    vector[D] free = origin + basis * z;
    $assignments
    log_jacobian = $log_jacobian;
  }
}
