import numpy as np
import pytest
from scipy.special import gammaln

import stanmodels as stm
from stanmodels.engine import Target
from stanmodels.engine.cmdstan import compiled

CODE = """
data { array[3] int y; }
parameters { simplex[3] p; }
model {
  // p ~ dirichlet would drop a constant
  target += dirichlet_lpdf(p | [2, 2, 2]');
  target += multinomial_lpmf(y | p);
}
"""
Y = np.array([4, 9, 2])


@pytest.fixture(scope="module")
def sampled(cmdstan):
    return compiled(Target(CODE, {})).sample({"y": Y}, seed=1, sig_figs=17, show_progress=False)


def test_against_the_dirichlet_multinomial(sampled, tmp_path):
    expected = gammaln(16) + gammaln(6) - gammaln(21) + (gammaln(Y + 2) - gammaln(Y + 1)).sum()
    (tmp_path / "own.stan").write_text(CODE)
    for program in (CODE, tmp_path / "own.stan"):
        assert stm.bridge_sampling(program, sampled, {"y": Y}).log == pytest.approx(
            expected, abs=0.01
        )


def test_other_data_are_noticed(sampled):
    with pytest.raises(stm.EvidenceError, match="do not give the fit's lp__"):
        stm.bridge_sampling(CODE, sampled, {"y": [4, 9, 3]})


def test_lines_that_drop_constants_are_named(sampled, tmp_path):
    code = CODE.replace("target += dirichlet_lpdf(p |", "p ~ dirichlet(").replace("_lpmf", "_lupmf")
    with pytest.raises(stm.EvidenceError, match=r"line 6: p ~ dirichlet.*\n.*line 7") as caught:
        stm.bridge_sampling(code, sampled, {"y": Y})
    assert "line 5" not in str(caught.value)
    (tmp_path / "part.stan").write_text("\np ~ dirichlet([1, 1, 1]');")
    (tmp_path / "own.stan").write_text(CODE.replace("model {", "model {\n#include part.stan"))
    with pytest.raises(stm.EvidenceError, match=r"part\.stan, line 2"):
        stm.bridge_sampling(tmp_path / "own.stan", sampled, {"y": Y})
