// erfc(z) underflows soon after z = 25. The safe forms split z into min(z, 25) and the excess.
vector excess_over_25(vector z) {
  vector[rows(z)] past = z - 25;
  return 0.5 * (past + abs(past));
}

// log(erfc(25 + excess) / erfc(25)), since erfc(z) goes as exp(-z^2) z / (z^2 + 1/2) out there.
vector log_decay(vector excess) {
  vector[rows(excess)] z = 25 + excess;
  return (625 - square(z)) + log((z / 25) .* (625.5 ./ (square(z) + 0.5)));
}

// log(erfc(z)), where erfc(z) = 2 Phi(-z sqrt(2)).
vector log_erfc(vector z, data int safe) {
  if (safe) {
    vector[rows(z)] excess = excess_over_25(z);
    return log(erfc(z - excess)) + log_decay(excess);
  }
  return log(erfc(z));
}
