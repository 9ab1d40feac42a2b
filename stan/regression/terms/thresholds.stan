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
#if likelihood
#if relaxed
model {
  // The thresholds on either side of each row's category. 1e100 stands for the scale's ends.
  vector[C + 2] ends = append_row(-1e100, append_row(thresholds, 1e100));
  vector[N] below = ends[y];
  vector[N] above = ends[y_next];
  #if scale_varies
  #else
  vector[N] scale = rep_vector(1, N);
  #end
}
#end
#end
