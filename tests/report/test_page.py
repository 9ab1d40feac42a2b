from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from fitting_tools import options_for, suited

import stanmodels as stm
from stanmodels.models.regression.families import FAMILIES

QUICK = {"engine": "embedded", "seed": 8642, "chains": 2, "draws": 40}
HOSTILE = "<script>alert(1)</script> $\\frac$ {{ 7 * 7 }} & €"


class Page(HTMLParser):
    def __init__(self, fit, folder):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(fit.report(folder / "fit.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def simulated(n=50):
    rng = np.random.default_rng(1)
    columns = {
        "x": rng.normal(size=n),
        "g": rng.choice([f"informant {i}" for i in range(5)], n),
        "continuous": rng.normal(size=n),
        "binary": rng.integers(0, 2, n),
        "ordinal": rng.integers(1, 5, n),
        "count": rng.poisson(3, n),
        "successes": rng.integers(0, 6, n),
        "tries": 5,
    }
    return pd.DataFrame(columns, index=[f"informant {i}" for i in range(n)])


def test_the_page_is_whole_offline_and_escaped(tmp_path):
    data = simulated().assign(word=[HOSTILE, "plain"] * 25)
    labels = {"x": HOSTILE, "ordinal": HOSTILE}
    options = {"engine": "embedded", "seed": 8642, "labels": labels}
    fit = stm.fit("ordinal ~ x + word", data, "ordered_logit", **options)
    page = Page(fit, tmp_path)
    assert not {"script", "link", "iframe"} & set(page.tags)
    assert len(page.links) == 4
    assert all(link.startswith("data:image/png;base64,") for link in page.links)
    mean = f"{fit.draws()['3|4'].mean():.2f}"
    expected = (HOSTILE, mean, "8642", fit.stan_code, str(fit.diagnose()), fit.versions["numpy"])
    assert all(text in page.text for text in expected)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family(family, tmp_path):
    kind = FAMILIES[family].kind
    outcome, options = kind.replace("nominal", "ordinal"), options_for(family) | QUICK
    options |= {"trials": "tries"} if kind == "successes" else {}
    page = Page(
        stm.fit(f"{outcome} ~ x", suited(simulated(), family, outcome), family, **options), tmp_path
    )
    assert page.tags.count("img") == 4 and "left out" not in page.text
    assert page.text.index("NOT CONVERGED") < page.text.index("Model and sample")


@pytest.mark.parametrize("effect", ["(1 | g)", "dp(g)", "dp()"])
def test_effects_name_no_row_or_group(effect, tmp_path):
    fit = stm.fit(f"continuous ~ x + {effect}", simulated(), "normal", **QUICK)
    page = Page(fit, tmp_path)
    assert "informant" not in page.text and "left out" not in page.text
    fit.save(tmp_path / "fit.nc", data=False)
    bare = Page(stm.load(tmp_path / "fit.nc"), tmp_path)
    assert "checks are left out: the fit was saved without its data" in bare.text
    assert bare.tags.count("img") == page.tags.count("img") - 2


def test_imputations_and_priors_alone(tmp_path):
    data = simulated()
    fit = stm.fit("binary ~ x", [data, data.assign(x=data.x + 0.1)], "logit", **QUICK)
    assert "2 imputations" in Page(fit, tmp_path).text
    fit = stm.fit("count ~ x", data, "poisson", prior_only=True, **QUICK)
    assert "Prior predictive checks" in Page(fit, tmp_path).text
