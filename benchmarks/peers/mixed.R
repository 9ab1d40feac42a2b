# Arguments: family, formula and a CSV file. Prints the package and the seconds of its fit.
arguments <- commandArgs(TRUE)
family <- arguments[1]; f <- as.formula(arguments[2])
d <- read.csv(arguments[3], stringsAsFactors = TRUE)
package <- if (family == "ordered_logit") "ordinal" else "lme4"
suppressMessages(library(package, character.only = TRUE))
outcome <- all.vars(f)[1]
if (family == "logit") d[[outcome]] <- as.integer(factor(d[[outcome]])) - 1
if (family == "ordered_logit") d[[outcome]] <- ordered(d[[outcome]])
seconds <- system.time(switch(family,
  ordered_logit = clmm(f, data = d), logit = glmer(f, d, binomial), normal = lmer(f, d)))
cat(package, round(seconds[["elapsed"]], 1), "s")
