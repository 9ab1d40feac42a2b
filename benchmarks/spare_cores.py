"""One chain on one core and on two: a simulated ordered logit, 50,000 rows and 10 predictors."""

import common

import stanmodels as stm

if __name__ == "__main__":
    data, rows = common.simulated("ordered_logit", 50_000, 10), []
    for engine in ("embedded", "cmdstan"):
        row = {"engine": engine}
        for cores in (1, 2):
            options = {"engine": engine, "cores": cores, "chains": 1, "seed": 1}
            stm.fit("y ~ .", data, "ordered_logit", draws=10, **options)  # compiles
            row[f"{cores} core(s)"] = common.timed(
                stm.fit, "y ~ .", data, "ordered_logit", **options
            )[1]
        rows.append(row)
    common.show(rows, digits=1)
