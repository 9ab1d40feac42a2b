vector[N] eta = P > 0 ? X * beta : rep_vector(0, N);
if (C == 0) {
  eta += intercept;
}
if (has_offset) {
  eta += eta_offset;
}
