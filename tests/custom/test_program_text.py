import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stanmodels.engine import source
from stanmodels.models.custom import densities
from stanmodels.models.custom.program_text import ProgramText

TYPES = {
    "real": "real",
    "int<lower=0, upper=max({1, 2})>": "int",
    "array[N, M + 1] vector<lower=-1>[K]": "vector",
    "matrix <offset=mu , multiplier=s> [2, 2]": "matrix",
    "cholesky_factor_corr[K]": "cholesky_factor_corr",
    "array[2] tuple(real, int)": "tuple",
}
COMMENTS = [" ", "\n", " // real x; }\n", ' /* { " */ ']


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.tuples(*map(st.sampled_from, (list(TYPES), COMMENTS)), st.integers(1, 3))))
def test_declarations_are_found_among_comments(written):
    lines, expected = [], []
    for i, (stan_type, comment, count) in enumerate(written):
        names = [f"real_{i}_{k}" for k in range(count)]
        lines.append(f"{stan_type}{comment}{', '.join(names)};{comment}")
        expected += [(name, TYPES[stan_type]) for name in names]
    code = "functions { real f() { real a; } } data {" + "".join(lines) + "} model { real b; }"
    assert [(one.name, one.type) for one in source.declarations(code, "data")] == expected


def test_a_loop_or_a_branch_is_one_statement():
    parts = ["array[2] int a = {1, 2};", "for (i in 1:2) { b; c; }", "if (a) { b; } else c;", "d;"]
    code = "model { " + " ".join(parts) + " }"
    assert [code[at] for at in source.statements(code, "model")] == parts


@pytest.mark.parametrize(
    ("model", "flat"),
    [
        ("target += normal_lpdf(y | a, 1);", ["a"]),
        ("y ~ normal(a, 1);", ["a"]),
        ("real m = 2 * a; target += normal_lpdf(y | m, 1);", ["a"]),
        ("real lp = normal_lpdf(y | a, 1); target += lp;", ["a"]),
        ("real lp = normal_lpdf(a | 0, 1); target += lp;", []),
        ("real lp = 0; lp += normal_lpdf(a | 0, 1); real all = lp; target += all;", []),
        ("vector[2] v; for (i in 1:2) v[i] = a; target += std_normal_lpdf(v);", []),
        ("vector[2] v; for (i in 1:2) if (i >= 1) v[i] = a; target += std_normal_lpdf(v);", []),
        ("real<lower=0> b = exp(a); target += exponential_lpdf(b | 1);", []),
        ("target += -0.5 * square(a);", []),
        ("target += own_lpdf(y | a);", []),
        ("prior_lp(a);", []),
    ],
)
def test_parameters_without_a_prior(model, flat):
    code = "functions { real own_lpdf(real y, real a) { } } parameters { real a; } model { %s }"
    assert densities.without_priors(ProgramText.read(code % model)) == flat


def test_densities_are_read_in_both_spellings():
    code = """model {
      to_vector(B) ~ normal(0, f(1, 2));
      for (n in 1:N) y[g[n]] ~ poisson(rate);
      target += std_normal_lpdf(to_vector(z)) + normal_lpdf(to_vector(w[1]) | 0, 1);
      target += beta_binomial_lpmf(k[n] | 5, a, b);
    }"""
    found = [
        (x.variate, x.distribution, x.arguments.strip(), x.is_mass)
        for x in densities.densities(ProgramText.read(code))
    ]
    assert found == [
        ("B", "normal", "0, f(1, 2)", False),
        ("y[g[n]]", "poisson", "rate", True),
        ("z", "std_normal", "", False),
        ("w[1]", "normal", "0, 1", False),
        ("k[n]", "beta_binomial", "5, a, b", True),
    ]
