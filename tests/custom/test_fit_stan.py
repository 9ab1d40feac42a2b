"""A user's own program, against closed forms and the built-in models. The data are simulated,
except for anes96 and Rubin's (1981) eight schools."""

import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from fitting_tools import assert_same_posterior, was_escalated
from scipy import integrate, special, stats

import stanmodels as stm
from stanmodels.cli import main
from stanmodels.engine import embedded
from stanmodels.io import container

MEAN = """\
data {
  int<lower=1> N;
  vector[N] y;
}
parameters {
  real mu;
  real<lower=0> variance;
}
transformed parameters {
  real sigma = sqrt(variance);
}
model {
  target += inv_gamma_lpdf(variance | 3, 2);
  target += normal_lpdf(mu | 0, 2 * sigma);
  target += normal_lpdf(y | mu, sigma);
}
generated quantities {
  vector[N] log_lik;
  array[N] real y_rep = normal_rng(rep_vector(mu, N), sigma);
  for (n in 1:N) {
    log_lik[n] = normal_lpdf(y[n] | mu, sigma);
  }
}
"""
Y = np.random.default_rng(1).normal(1, 1.3, 60)
DATA = {"N": 60, "y": Y}

CONSTRAINED = """
data { array[3] int y; }
parameters { simplex[3] p; cholesky_factor_corr[2] L; ordered[2] c; matrix[2, 3] M; }
model {
  target += dirichlet_lpdf(p | [2, 2, 2]') + multinomial_lpmf(y | p);
  target += lkj_corr_cholesky_lpdf(L | 3) + std_normal_lpdf(c) + log2();
  target += normal_lpdf(to_vector(M) | [11, 21, 12, 22, 13, 23]', 1);
}
generated quantities {
  int category = ordered_logistic_rng(0.5, [-1, 1]');
  int by_probit = ordered_probit_rng(0.5, [-1, 1]');
  array[3] int counts = multinomial_rng([0.2, 0.3, 0.5]', 10);
  real share = beta_proportion_rng(0.3, 5);
}
"""

SCHOOLS = """
data { int J; vector[J] y; vector[J] se; }
parameters { real mu; real<lower=0> tau; vector[J] z; }
transformed parameters { vector[J] theta = mu + tau * z; }
model {
  target += normal_lpdf(mu | 0, 5) + normal_lpdf(tau | 0, 10) + log2() + std_normal_lpdf(z);
  target += normal_lpdf(y | theta, se);
}
"""
EIGHT = {"J": 8, "y": [28, 8, -3, 7, -1, 1, 18, 12], "se": [15, 10, 16, 11, 9, 11, 10, 18]}


def fit(program, data=None, **options):
    return stm.fit_stan(program, data, **{"seed": 1, "engine": "embedded", "cores": 1} | options)


def exact_evidence(y):
    return stats.multivariate_t.logpdf(y, shape=2 / 3 * (np.eye(len(y)) + 4), df=6)


def exact_moments():
    weight = 60.25
    centre, shape = Y.sum() / weight, 33
    scale = 2 + (Y @ Y - weight * centre**2) / 2
    variance = stats.invgamma(shape, scale=scale)
    moments = {
        "mean": [centre, variance.mean()],
        "sd": [(variance.mean() / weight) ** 0.5, variance.std()],
    }
    return pd.DataFrame(moments, ["mu", "variance"])


@pytest.fixture(scope="module")
def mean():
    return fit(MEAN, DATA)


def test_a_conjugate_model(engine):
    result = fit(MEAN, DATA, engine=engine)
    assert result.converged and result.engine == engine and not was_escalated(result)
    assert list(result.summary().index[:4]) == ["mu", "variance", "sigma", "y_rep[1]"]
    assert_same_posterior(result.summary(), exact_moments())
    assert result.marginal_likelihood().log == pytest.approx(exact_evidence(Y), abs=0.02)
    left_out = sum(exact_evidence(Y) - exact_evidence(np.delete(Y, n)) for n in range(60))
    assert result.loo().elpd == pytest.approx(left_out, abs=0.2)
    assert result.draws().equals(fit(MEAN, DATA, engine=engine, cores=2).draws())


def test_constrained_types_and_generators(engine):
    y = np.array([4, 9, 2])
    result = fit(CONSTRAINED, {"y": y}, engine=engine)
    means = result.summary()["mean"]
    assert result.converged and (means["L[1,1]"], means["L[1,2]"]) == (1, 0)
    expected = {"p[2]": 11 / 21, "c[2]": np.pi**-0.5, "M[1,3]": 13, "M[2,1]": 21, "share": 0.3}
    expected |= {"counts[1]": 2, "counts[3]": 5}
    expected["category"] = 3 - special.expit([-1.5, 0.5]).sum()
    expected["by_probit"] = 3 - special.ndtr([-1.5, 0.5]).sum()
    for row, value in expected.items():
        assert abs(means[row] - value) < 4 * result.summary()["mcse"][row], row
    evidence = stats.dirichlet_multinomial.logpmf(y, [2, 2, 2], 15)
    assert result.marginal_likelihood().log == pytest.approx(evidence, abs=0.05)
    assert result.idata.posterior["M"].sel(M_dim_0=2, M_dim_1=3).mean() == pytest.approx(
        23, abs=0.1
    )
    assert result.probability("M[2,1] > M[1,3] and c[1] < c[2]") == 1


def test_a_hierarchical_model_against_quadrature():
    def joint(tau):
        covariance = 25 + np.diag(np.square(EIGHT["se"]) + tau**2)
        return stats.halfnorm.pdf(tau, scale=10) * stats.multivariate_normal.pdf(
            EIGHT["y"], cov=covariance
        )

    total, first = (
        integrate.quad(lambda x, k=k: x**k * joint(x), 0, 80, epsabs=0)[0] for k in (0, 1)
    )
    result = fit(SCHOOLS, EIGHT)
    tau = result.summary().loc["tau"]
    assert result.converged and abs(tau["mean"] - first / total) < 0.1 * tau["sd"]
    assert result.marginal_likelihood().log == pytest.approx(np.log(total), abs=0.05)


def test_a_funnel_escalates_and_says_that_it_failed():
    code = """parameters { real v; vector[9] x; }
    model { target += normal_lpdf(v | 0, 3) + normal_lpdf(x | 0, exp(v)); }"""
    result = fit(code, draws=250)
    assert "full adaptation" in str(result) and str(result).startswith("NOT CONVERGED")
    with pytest.raises(stm.EvidenceError, match="did not converge"):
        result.marginal_likelihood()


def test_two_modes_are_not_taken_for_one():
    code = """parameters { real x; }
    model { target += log_mix(0.5, normal_lpdf(x | -3, 0.1), normal_lpdf(x | 3, 0.1)); }"""
    result = fit(code, chains=12, draws=100)
    assert not result.converged and 0 < result.probability("x > 0") < 1


@pytest.mark.parametrize("method", ["metropolis", "hit_and_run", "hmc", "laplace"])
def test_other_methods(method):
    result = fit(MEAN, DATA, method=method, draws=3000)
    assert result.method == method
    assert_same_posterior(result.summary(), exact_moments())
    assert result.summary()["sd"]["y_rep[1]"] == pytest.approx(Y.std(), rel=0.1)


def test_it_is_printed_drawn_and_published(mean, tmp_path):
    shown = " ".join(str(mean).split())
    for part in (
        "Data N, y (60)",
        "variance inv_gamma(3, 2)",
        "all the rows of y_rep (60)",
        "Converged",
    ):
        assert part in shown
    assert "log_lik" not in shown and "mu" in mean._repr_html_()
    for kind in ("coefficients", "trace", "autocorrelation"):
        assert mean.plot(kind).axes
    table = " ".join(str(stm.table(mean, labels={"mu": "Mean"})).split())
    assert "Mean" in table and f"{mean.marginal_likelihood().log:.2f}" in table.replace(
        "\u2212", "-"
    )
    assert "inv_gamma_lpdf" in mean.report(tmp_path / "fit.html").read_text("utf-8")
    assert mean.stan_code == MEAN and mean.log_likelihood().shape == (4, 1000, 60)
    assert pickle.loads(pickle.dumps(mean)).draws().equals(mean.draws())
    for call in (
        mean.check,
        mean.sample_prior,
        mean.sensitivity,
        lambda: mean.plot("prior_posterior"),
    ):
        with pytest.raises(stm.ModelError):
            call()


LOGIT = """
data { int N; int P; matrix[N, P] X; array[N] int<lower=0, upper=1> y; }
parameters { real alpha; vector[P] beta; }
model {
  target += normal_lpdf(alpha | 0, 5) + std_normal_lpdf(beta);
  target += bernoulli_logit_lpmf(y | alpha + X * beta);
}
generated quantities {
  vector[N] log_lik;
  for (n in 1:N) log_lik[n] = bernoulli_logit_lpmf(y[n] | alpha + X[n] * beta);
}
"""


def test_it_is_compared_with_a_regression_and_with_other_programs(anes):
    rows = anes.head(200)
    data = {"N": 200, "P": 2, "X": rows[["selfLR", "age"]], "y": rows.vote.astype(float)}
    own = fit(LOGIT, data)
    priors = {"Intercept": stm.Normal(0, 5), "coefficients": stm.Normal(0, 1)}
    built_in = stm.fit(
        "vote ~ selfLR + age", rows, "logit", priors=priors, seed=1, engine="embedded"
    )
    table = stm.compare({"built in": built_in, "own": own})
    assert table.log_bayes_factor["own"] == pytest.approx(0, abs=0.03)
    assert table.elpd_diff["own"] == pytest.approx(0, abs=0.3) and table.elpd_diff_se["own"] < 0.1
    smaller = fit(LOGIT.split("generated")[0], data | {"P": 1, "X": rows[["selfLR"]]})
    assert "no log_lik" in " ".join(str(stm.compare([own, smaller])).split())
    other_rows = fit(LOGIT, data | {"y": anes.vote.tail(200)})
    for other in (own, built_in):
        with pytest.raises(stm.EvidenceError, match="outcomes differ"):
            stm.bayes_factor(other, other_rows)


def test_tilde_samples_and_has_no_evidence():
    code = MEAN.replace("target += normal_lpdf(y | mu, sigma);", "y ~ normal(mu, sigma);  // y ~ x")
    result = fit(code.replace("real mu;", "real mu;  // mu ~ normal"), DATA)
    assert_same_posterior(result.summary(), exact_moments())
    assert result.loo().p_loo < 3
    with pytest.raises(stm.EvidenceError, match=r"line 15: y ~ normal") as caught:
        result.marginal_likelihood()
    assert "line 6" not in str(caught.value)
    assert "drop constants" in " ".join(str(stm.table(result)).split())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("target += normal_lpdf(mu | 0, 2 * sigma);", ""), "no prior on 'mu'"),
        (
            (
                "parameters {\n  real mu",
                "transformed data { real u = normal_rng(0, 1); }\nparameters { real mu",
            ),
            "random",
        ),
    ],
)
def test_evidence_that_would_mean_nothing_is_refused(change, message):
    with pytest.raises(stm.EvidenceError, match=message):
        fit(MEAN.replace(*change), DATA).marginal_likelihood()


def test_a_share_without_a_prior_is_uniform():
    code = "parameters { real<lower=0, upper=1> p; } model { target += binomial_lpmf(3 | 9, p); }"
    assert fit(code).marginal_likelihood().log == pytest.approx(np.log(0.1), abs=0.01)


def test_a_half_normal_without_its_constant_is_noticed():
    shown = " ".join(str(fit(SCHOOLS.replace("+ log2()", ""), EIGHT, draws=20)).split())
    assert "prior on tau is cut off" in shown


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("real mu;", "real mu"), r"(?s)line 7.*real mu.*Expected \";\""),
        (("(y | mu,", "(y | nu,"), r"(?s)line 15.*\"nu\" not in scope"),
    ],
)
def test_a_syntax_error_names_its_line(change, message, engine):
    with pytest.raises(stm.ModelError, match=message):
        fit(MEAN.replace(*change), DATA, engine=engine)


GROUPS = """\
data {
  int<lower=1> N, J;
  matrix[N, J] X;
  array[N] int<lower=0, upper=1> y;
  array[N] int group;  // from 1
  real scale;
}
parameters { vector[J] a; }
model {
  target += normal_lpdf(a | 0, scale);
  target += bernoulli_logit_lpmf(y | X * a + a[group]);
}
"""
GOOD = {"N": 3, "J": 2, "X": np.ones((3, 2)), "y": [0, 1, 1], "group": [1, 2, 2], "scale": 1}


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"y": None}, "lack 'y'.*line 4"),
        ({"y": [0, 1]}, "'y'.*line 4"),
        ({"y": [0, 1, 2]}, "'y'.*less than or equal to 1.*line 4"),
        ({"y": [0, 1, 0.5]}, "'y' is declared as int, but holds 0.5.*line 4"),
        ({"y": pd.array([0, 1, None], "Int64")}, "'y' has 1 missing.*line 4"),
        ({"y": ["no", "yes", "no"]}, "'y' holds the text 'no'.*line 4"),
        ({"N": -1}, "'N'.*line 2"),
        ({"X": np.ones((2, 3))}, r"'X' has the shape \(2, 3\).*\(3, 2\).*line 3"),
        ({"X": [[1, 2], [3], [4, 5]]}, "'X' has rows of unequal length.*line 3"),
        ({"X": np.full((3, 2), np.nan)}, "line 11.*missing or infinite values in X"),
        ({"group": [0, 1, 1]}, r"index 0 out.*line 11.*a\[group\]"),
        ({"scale": -1}, "Scale parameter is -1.*line 10.*scale"),
    ],
)
def test_wrong_data_name_the_variable_and_the_line(wrong, message, engine):
    data = {name: value for name, value in (GOOD | wrong).items() if value is not None}
    with pytest.raises(stm.DataError, match=f"(?s){message}"):
        fit(GROUPS, data, engine=engine)


def test_what_only_cmdstan_runs(cmdstan):
    code = """parameters { tuple(real, real) t; }
    model { target += normal_lpdf(t.1 | 1, 1) + normal_lpdf(t.2 | 5, 1); }"""
    with pytest.raises(stm.EngineError, match="engine='cmdstan'"):
        fit(code)
    assert fit(code, engine="cmdstan").summary()["mean"].tolist() == pytest.approx([1, 5], abs=0.1)


def test_generated_quantities_are_never_dropped():
    code = MEAN.replace(
        "  for (n", "  array[2] int k = multinomial_logit_rng([0, 0]', 3);\n  for (n"
    )
    with pytest.raises(stm.EngineError, match="multinomial_logit_rng"):
        fit(code, DATA)


def test_files_includes_and_the_command_line(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my models").mkdir()
    prior = "  target += inv_gamma_lpdf(variance | 3, 2);"
    path = tmp_path / "my models" / "mean.stan"
    path.write_bytes(
        ("\ufeff" + MEAN.replace(prior, "#include prior.stan")).replace("\n", "\r\n").encode()
    )
    path.with_name("prior.stan").write_text(f"// a prior\n\n{prior}\n")
    (tmp_path / "data.json").write_text(json.dumps({"N": 60, "y": Y.tolist(), "secret": 7}))
    command = ["fit-stan", str(path), "data.json", "--seed", "1", "--engine", "embedded"]
    assert main([*command, "--evidence", "--save", "fit.nc", "--label", "mu=The mean"]) == 0
    out, err = capsys.readouterr()
    assert "Stan program: mean.stan" in out and "The mean" in out and "(N, y)" in err
    assert float(re.findall(r"likelihood (\S+) \(", out)[0]) == pytest.approx(
        exact_evidence(Y), abs=0.02
    )
    assert main(["show", "fit.nc"]) == 0 and out.startswith(capsys.readouterr().out)
    assert main([*command, "--save", "data.json"]) == 1
    path.with_name("prior.stan").write_text("\n\nvariance ~ inv_gamma(3 2);")
    assert main(command) == 1 and "prior.stan, line 3" in capsys.readouterr().err
    for bad in ("missing.stan", 5, "parameters {}", "generated quantities { real x = 1; }"):
        with pytest.raises(stm.ModelError):
            fit(bad)


def test_loading_compiles_nothing(mean, tmp_path, monkeypatch):
    mean.save(tmp_path / "fit.nc")
    with monkeypatch.context() as patch:
        patch.setattr(embedded, "_compiled", lambda code: pytest.fail("compiled"))
        loaded = stm.load(tmp_path / "fit.nc")
        assert str(loaded) == str(mean) and loaded.draws().equals(mean.draws())
        assert loaded.loo().elpd == mean.loo().elpd and loaded.plot().axes
        np.testing.assert_array_equal(loaded.data["y"], Y)
    assert loaded.marginal_likelihood().log == pytest.approx(mean.marginal_likelihood().log)


def test_without_data_nothing_per_case_is_saved(mean, tmp_path):
    mean.save(tmp_path / "fit.nc", data=False)
    arrays = container.unpack(tmp_path / "fit.nc")[2]
    assert not [name for name, values in arrays.items() if 60 in values.shape]
    loaded = stm.load(tmp_path / "fit.nc")
    assert loaded.converged and loaded.summary().equals(mean.summary().head(3))
    for call in (loaded.marginal_likelihood, loaded.loo):
        with pytest.raises(stm.ModelError, match="saved without"):
            call()


def test_more_draws_for_evidence_leave_out_the_generated_quantities(mean):
    evidence = mean.marginal_likelihood(target_se=0.001)
    assert evidence.se <= 0.001 and evidence.log == pytest.approx(exact_evidence(Y), abs=0.004)
