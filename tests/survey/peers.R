# Writes schools.csv and peers.json, in this folder. The schools are two samples of the California
# Department of Education's Academic Performance Index of 2000, as R's survey package has them.
suppressMessages({library(survey); library(lme4); library(ordinal); library(jsonlite)})
data(api)
columns <- c("api00", "ell", "meals", "mobility", "sch.wide", "dnum", "stype", "pw")
schools <- rbind(cbind(sample = "clustered", apiclus1[columns]),
                 cbind(sample = "stratified", apistrat[columns]))
schools$pw <- round(schools$pw, 2)
schools$poverty <- findInterval(schools$meals, c(25, 50, 75))
write.csv(schools, "schools.csv", row.names = FALSE, quote = FALSE)
clustered <- subset(schools, sample == "clustered")
stratified <- subset(schools, sample == "stratified")
table <- function(fit) list(mean = unname(coef(fit)), sd = unname(sqrt(diag(vcov(fit)))))
normal <- api00 ~ ell + meals + mobility
both <- svydesign(~dnum, strata = ~stype, weights = ~pw, nest = TRUE, data = stratified)
found <- list(
  clusters = table(svyglm(normal, svydesign(~dnum, weights = ~pw, data = clustered))),
  clusters_alone = table(suppressWarnings(svyglm(normal, svydesign(~dnum, data = clustered)))),
  strata = table(svyglm(normal, svydesign(~1, strata = ~stype, weights = ~pw, data = stratified))),
  logit = table(svyglm(sch.wide ~ ell + meals, both, family = quasibinomial)),
  ordered = table(svyolr(ordered(poverty) ~ ell + mobility, both)),
  domain = table(svyglm(api00 ~ 1, subset(both, meals > 60))))

data(VerbAgg)
glmm <- glmer(r2 ~ Anger + situ + (1 + situ | id), VerbAgg, binomial)
found$glmer <- list(mean = unname(fixef(glmm)), sd = unname(sqrt(diag(as.matrix(vcov(glmm))))),
                    spreads = as.data.frame(VarCorr(glmm))$sdcor)
mixed <- clmm(SURENESS ~ PROD + (1 + PROD | RESP), data = soup)
spread <- VarCorr(mixed)[[1]]
order <- c(6, 1:5)
found$clmm <- list(mean = unname(coef(mixed))[order], sd = unname(sqrt(diag(vcov(mixed))))[order],
                   spreads = unname(c(attr(spread, "stddev"), attr(spread, "correlation")[1, 2])))
write_json(found, "peers.json", digits = I(5))
