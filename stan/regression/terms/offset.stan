#if likelihood
data {
  vector[N] eta_offset;
}
#end
