functions {
  // Increasing values, from the one at `anchor` and the logs of the gaps between them all.
  vector increasing(vector free, data int anchor) {
    vector[rows(free)] steps = cumulative_sum(append_row(0, exp(tail(free, rows(free) - 1))));
    return steps + (free[1] - steps[anchor]);
  }
}
data {
  int<lower=1> C;                  // thresholds
  #if likelihood
  #if relaxed
  // 1e100 where a category has no end, and otherwise 0. No parameter may multiply these, or
  // rounding would spoil its gradient.
  vector[N] open_below;
  vector[N] open_above;
  #end
  #end
}
#if likelihood
#if relaxed
model {
  // The thresholds on either side of each row's category.
  vector[C + 2] ends = append_row(0, append_row(thresholds, 0));
  vector[N] below = ends[y];
  vector[N] above = ends[y_next];
  #if scale_varies
  #else
  vector[N] scale = rep_vector(1, N);
  #end
}
#end
#end
