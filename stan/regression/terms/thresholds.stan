functions {
  // Increasing values, from the one at `anchor` and the logs of the gaps between them all.
  vector increasing(vector free, data int anchor) {
    vector[rows(free)] steps = cumulative_sum(append_row(0, exp(tail(free, rows(free) - 1))));
    return steps + (free[1] - steps[anchor]);
  }
}
data {
  int<lower=1> C;                  // thresholds
}
