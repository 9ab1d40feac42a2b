# Fits one workload with one R package: once for each seed read from standard input.
# Arguments: package, family, folder. The folder holds data.csv and gets draws.csv.
arguments <- commandArgs(TRUE)
package <- arguments[1]; family <- arguments[2]; folder <- arguments[3]
suppressMessages(library(package, character.only = TRUE))
d <- read.csv(file.path(folder, "data.csv"))
slopes <- grep("^x", names(d), value = TRUE)
effect <- if ("slope" %in% names(d)) "(1 + x1 | g)" else "(1 | g)"
right <- paste(c(slopes, if ("g" %in% names(d)) effect), collapse = " + ")
f <- as.formula(paste(if (family == "beta_binomial") "y | trials(n) ~" else "y ~", right))
ordinal <- startsWith(family, "ordered")
link <- sub("ordered_", "", family)
if (ordinal && package != "MCMCpack") d$y <- ordered(d$y)
seconds <- function(expression) system.time(capture.output(expression))[["elapsed"]]
compilation <- 0

if (package == "brms") {
  priors <- prior(normal(0, 2.5), "b") + prior(normal(0, 10), "Intercept")
  dispersion <- c(beta_binomial = "phi", negative_binomial = "shape", normal = "sigma")[family]
  if (!is.na(dispersion)) priors <- priors + set_prior("exponential(0.1)", unname(dispersion))
  if ("g" %in% names(d)) priors <- priors + prior(exponential(1), "sd")
  chosen <- if (ordinal) cumulative(link) else switch(family,
    beta_binomial = beta_binomial(), negative_binomial = negbinomial(), normal = gaussian(),
    zero_inflated_poisson = zero_inflated_poisson(), student_t = student(), beta = Beta(),
    zero_inflated_negative_binomial = zero_inflated_negbinomial(), bernoulli(link))
  compilation <- seconds(compiled <- brm(
    f, d, chosen, priors, chains = 0, backend = "cmdstanr", silent = 2, normalize = FALSE,
    stan_model_args = list(cpp_options = list(PRECOMPILED_HEADERS = "true"))))
  run <- function(seed) update(compiled, chains = 4, iter = 1500, warmup = 500, seed = seed,
                               refresh = 0, silent = 2, recompile = FALSE)
  table <- function(fit) {
    x <- as.matrix(fit)
    x <- x[, grep("^(b_|sd_|cor_|phi$|shape$|sigma$|nu$|zi$)", colnames(x))]
    `colnames<-`(x, sub("^b_", "", colnames(x)))
  }
} else if (package == "rstanarm") {
  # stan_polr takes only a prior on R-squared, so its prior cannot be matched.
  run <- function(seed) if (ordinal) {
    stan_polr(f, d, method = c(logit = "logistic", probit = "probit")[[link]],
              prior = R2(0.5, "mean"), iter = 1500, warmup = 500, seed = seed, refresh = 0,
              do_residuals = FALSE)
  } else if ("g" %in% names(d)) {
    stan_glmer(f, d, binomial(link), prior = normal(0, 2.5), prior_intercept = normal(0, 10),
               iter = 1500, warmup = 500, seed = seed, refresh = 0, adapt_delta = 0.8)
  } else {
    chosen <- switch(family, negative_binomial = neg_binomial_2(), normal = gaussian(),
                     binomial(link))
    stan_glm(f, chosen, d, prior = normal(0, 2.5), prior_intercept = normal(0, 10),
             prior_aux = exponential(0.1), iter = 1500, warmup = 500, seed = seed, refresh = 0,
             mean_PPD = FALSE, adapt_delta = 0.8, init_r = 0.2)
  }
  table <- function(fit) { x <- as.matrix(fit); x[, !startsWith(colnames(x), "b[")] }
} else {
  # Its dispersions have conjugate priors and its cutpoints flat ones, which cannot be matched.
  B0 <- diag(c(1 / 100, rep(1 / 6.25, length(slopes))))
  kept <- if (nrow(d) > 1e4) 1000 else 10000
  one <- function(seed) {
    shared <- list(f, data = d, b0 = 0, B0 = B0, burnin = kept / 20, mcmc = kept, seed = seed)
    switch(family,
      logit = do.call(MCMClogit, c(shared, tune = 0.85)),
      probit = do.call(MCMCprobit, shared),
      normal = do.call(MCMCregress, shared),
      ordered_probit = do.call(MCMCoprobit, c(shared, tune = 0.05)),
      negative_binomial = do.call(MCMCnegbin, modifyList(shared, list(mcmc = 1000, burnin = 100))))
  }
  run <- function(seed) lapply(1:4, function(chain) one(10 * seed + chain))
  table <- function(fit) do.call(rbind, lapply(fit, as.matrix))
}

input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  elapsed <- seconds(fit <- run(as.integer(line)))
  write.csv(table(fit), file.path(folder, "draws.csv"), row.names = FALSE)
  cat("RESULT", elapsed, compilation, "\n")
  flush(stdout())
}
