#if far_tails
// erfc(z) underflows soon after z = 25, so z is split into min(z, 25) and the excess.
vector excess_over_25(vector z) {
  vector[rows(z)] past = z - 25;
  return 0.5 * (past + abs(past));
}

// log(erfc(25 + excess) / erfc(25)), since erfc(z) goes as exp(-z^2) z / (z^2 + 1/2) out there.
vector log_decay(vector excess) {
  vector[rows(excess)] z = 25 + excess;
  return (625 - square(z)) + log((z / 25) .* (625.5 ./ (square(z) + 0.5)));
}

// erfc(z) is 2 Phi(-z sqrt(2)).
vector log_erfc(vector z) {
  vector[rows(z)] excess = excess_over_25(z);
  return log(erfc(z - excess)) + log_decay(excess);
}
#else
// erfc(z) is 2 Phi(-z sqrt(2)).
vector log_erfc(vector z) {
  return log(erfc(z));
}
#end
