#if likelihood
data {
  matrix[N, K] ballot;             // 0, or so far below that the category is never chosen
}
#end
