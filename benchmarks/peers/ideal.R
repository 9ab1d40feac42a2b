# The smallest bulk ESS per second of the 109th Senate's standardised positions, in two chains.
suppressMessages({library(pscl); library(MCMCpack); library(posterior)})
data(s109)
votes <- dropUnanimous(s109)$votes
votes <- matrix(ifelse(votes %in% 1:3, 1, ifelse(votes %in% 4:6, 0, NA)), nrow(votes))
side <- ifelse(s109$legis.data$party == "R", 1, -1)
samplers <- list(
  pscl = function(seed) ideal(s109, maxiter = 4000, burnin = 500, thin = 1)$x[, , 1],
  MCMCpack = function(seed) MCMCirt1d(votes, burnin = 500, mcmc = 3500, seed = seed,
                                      theta.start = side, AB0 = 0.25))
for (name in names(samplers)) {
  set.seed(1)
  seconds <- system.time(capture.output(chains <- lapply(1:2, samplers[[name]])))[["elapsed"]]
  chains <- lapply(chains, function(x) { x <- t(scale(t(x))); x * c(sign(x %*% side)) })
  ess <- sapply(seq_along(side), function(i) ess_bulk(sapply(chains, function(x) x[, i])))
  cat(name, seconds, "s,", min(ess) / seconds, "ESS/s\n")
}
