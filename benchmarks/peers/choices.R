# Arguments: a task and a CSV file. A fit replaces the file by its draws, and prints its seconds.
arguments <- commandArgs(TRUE)
task <- arguments[1]; path <- arguments[2]
suppressMessages({library(MCMCpack); library(bayesm)})
if (task == "nethvote") {
  data(Nethvote)
  write.csv(Nethvote, path, row.names = FALSE)
  quit()
}
d <- read.csv(path, stringsAsFactors = TRUE)
parties <- levels(d$vote)
has_distances <- any(startsWith(names(d), "dist"))
own <- setdiff(names(d)[!startsWith(names(d), "dist")], "vote")

logit <- function(seed) {
  distances <- sprintf('choicevar(dist%s, "dist", "%s")', parties, parties)
  f <- as.formula(paste("vote ~", paste(c(distances, own), collapse = " + ")))
  as.matrix(MCMCmnl(f, data = d, mcmc.method = "IndMH", B0 = 0.01, burnin = 100, mcmc = 2500,
                    seed = seed))
}
probit <- function(seed) {
  set.seed(seed)
  X <- createX(length(parties), na = if (has_distances) 1, nd = length(own),
               Xa = if (has_distances) as.matrix(d[paste0("dist", parties)]),
               Xd = as.matrix(d[own]), DIFF = TRUE)
  fit <- rmnpGibbs(list(p = length(parties), y = as.integer(d$vote), X = X),
                   Mcmc = list(R = 5000, nprint = 0))
  # Only the ratios to one variance are identified.
  unit <- fit$sigmadraw[, 1]
  cbind(fit$betadraw / sqrt(unit), fit$sigmadraw[, -1] / unit)[-(1:1000), ]
}
run <- if (task == "multinomial_logit") logit else probit
seconds <- system.time(capture.output(draws <- lapply(1:4, run)))[["elapsed"]]
write.csv(do.call(rbind, draws), path, row.names = FALSE)
cat(seconds, "\n")
