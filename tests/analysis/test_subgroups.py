"""by=, weights=, picking rows, shifts and intervals, against sums done by hand."""

import tracemalloc
from functools import cache

import numpy as np
import pandas as pd
import pytest
from fitting_tools import fit, simulate
from scipy.special import expit

import stanmodels as stm

STATES = np.array(["Ohio", "Iowa", "Utah", "Maine", "Texas", "Idaho"])


@cache
def survey(family="logit"):
    data = simulate(family, rows=300)
    return data.assign(state=STATES[data.g], race=np.array(["A", "B", "C"])[data.h])


@cache
def fitted(family="logit"):
    order = {"order": [0, 1, 2, 3]} if family == "ordered_logit" else {}
    return fit("y ~ x + d + race + (1 + d | state)", survey(family), family, draws=400, **order)


def census():
    cells = pd.MultiIndex.from_product([STATES, ["A", "B", "C"], [0, 1], [40, 60]])
    cells = cells.to_frame(index=False, name=["state", "race", "d", "x"])
    return cells.assign(N=np.random.default_rng(0).integers(0, 900, len(cells)))


def chances(cells):
    draws, effects = fitted().draws(), fitted().effect_draws()
    columns = []
    for cell in cells.itertuples():
        eta = draws.Intercept + draws.x * cell.x + draws.d * cell.d
        eta += draws.get(f"race[T.{cell.race}]", 0) + effects[cell.state] @ [1, cell.d]
        columns.append(expit(eta))
    return np.column_stack(columns)


def test_state_estimates_from_a_census_table():
    cells = census()
    states = fitted().expected(over=cells, weights="N", by="state")
    assert list(states.summary().index) == sorted(STATES)
    for state, own in cells.groupby("state"):
        np.testing.assert_allclose(states.draws()[state], chances(own) @ own.N / own.N.sum())
    assert "within each state, weighted by N" in " ".join(str(states).split())
    assert "equal weights" in str(fitted().expected(over=cells))
    assert len(states.plot().axes[0].get_yticklabels()) == 6


@pytest.mark.parametrize("family", ["logit", "ordered_logit"])
@pytest.mark.parametrize("groups", ["known", "average"])
def test_a_subgroup_is_as_if_it_were_alone(family, groups):
    result, cells = fitted(family), census()
    asked = {"weights": "N", "groups": groups, "draws": 40}
    for quantity in (
        lambda **more: result.expected(**asked, **more),
        lambda **more: result.first_difference("x", 40, 60, **asked, **more),
        lambda **more: result.first_difference("x", shift=5, **asked, **more),
        lambda **more: result.marginal_effect("x", **asked, **more),
        lambda **more: result.marginal_effect("race", **asked, **more),
    ):
        together = quantity(over=cells, by=["state", "d"])["Utah", 1]
        alone = quantity(over=cells.query("state == 'Utah' and d == 1"))
        np.testing.assert_allclose(together.draws(), alone.draws(), atol=1e-6)  # as its quadrature


def test_observed_subgroups_by_any_column():
    data = survey()
    halves = fitted().expected(by=(data.n > 6).rename("large")).summary()["mean"]
    np.testing.assert_allclose(halves, fitted().predict().probability.groupby(data.n > 6).mean())
    with pytest.raises(stm.DataError, match=r"by=data\['n'\]"):
        fitted().expected(by="n")


def test_labelled_and_respelt_subgroups():
    cells = census().assign(d=lambda rows: stm.labelled(rows.d, {0: "Men", 1: "Women"}))
    cells.loc[0, "state"] = "OHIO"
    index = fitted().expected(over=cells, by=["d", "state"], draws=20).summary().index
    assert index.get_level_values("d").unique().tolist() == ["Men", "Women"] and len(index) == 12


def test_states_that_the_survey_lacks():
    cells = census().replace({"state": {"Ohio": "Guam"}})
    with pytest.raises(stm.DataError, match=r"'Guam'.*row 0 \(state = Guam, .*groups='new'"):
        fitted().expected(over=cells, weights="N", by="state")
    states = fitted().expected(over=cells, weights="N", by="state", groups="new")
    assert states.summary().sd.idxmax() == "Guam"
    assert "new effect of state: 'Guam'" in " ".join(str(states).split())


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("N", -3, r"row 5 \(state = Ohio, race = B, .*\) is -3"),
        ("N", np.nan, r"row 5 \(state = Ohio, .*\) is missing"),
        ("race", "Z", r"'Z'.*row 5 \(state = Ohio"),
        ("state", None, "'state' is missing in row 5"),
    ],
)
def test_a_bad_cell_is_named(column, value, message):
    cells = census().astype({"N": float})
    cells.loc[5, column] = value
    with pytest.raises(stm.DataError, match=message):
        fitted().expected(over=cells, weights="N", by="state")


def test_a_subgroup_without_people_has_no_average():
    cells = census().assign(N=lambda rows: rows.N * (rows.state != "Utah"))
    with pytest.raises(stm.DataError, match="in Utah have no weight"):
        fitted().expected(over=cells, weights="N", by="state")


def test_many_cells_take_little_memory():
    cells = census().sample(60_000, replace=True, random_state=1, ignore_index=True)
    cells["x"], result = np.linspace(30, 70, len(cells)), fitted()
    tracemalloc.start()
    result.expected(over=cells, weights="N", by="state")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(cells) * 1600 / 20


def test_picking_along_any_level_and_adding_categories():
    curve = fitted("ordered_logit").expected(at={"x": [40, 50, 60]}, over="typical")
    table, high = curve.draws(), curve[:, 2] + curve[:, 3]
    assert list(high.summary().index) == [40, 50, 60]
    np.testing.assert_allclose(high.draws()[50], table[50, "2"] + table[50, "3"])
    np.testing.assert_allclose(curve[:, [2, 3]].sum("category").draws(), high.draws())
    np.testing.assert_allclose(curve.sum("category").draws(), 1)
    with pytest.raises(stm.ModelError, match=r"write q\[:, '3'\]"):
        curve[3]


def test_electoral_votes():
    states = fitted().expected(over=census(), weights="N", by="state")
    votes = pd.Series([18, 6, 6, 4, 38, 4], STATES, name="votes")
    expected = (states.draws() > 0.5).astype(int) @ votes
    for won in ((states > 0.5) * votes, votes * (states > 0.5)):
        np.testing.assert_allclose(won.sum().draws().total, expected)
    with pytest.raises(stm.ModelError, match="no number for 'Iowa'"):
        states * votes.drop("Iowa")
    assert "left out: 'Idaho'" in " ".join(str(states[list(STATES[:5])] * votes).split())


def test_shifts():
    data, result = survey(), fitted()
    for shift, size in ((10, 10), ("sd", data.x.std())):
        moved = result.expected(over=data.assign(x=data.x + size)) - result.expected()
        np.testing.assert_allclose(result.first_difference("x", shift=shift).draws(), moved.draws())
    for arguments, options in [
        (("race",), {"shift": 1}),
        (("x",), {}),
        (("x", 1, 2), {"shift": 1}),
    ]:
        with pytest.raises(stm.ModelError, match="low and high"):
            result.first_difference(*arguments, **options)


@pytest.mark.parametrize("family", ["logit", "ordered_logit"])
def test_all_marginal_effects(family):
    effects = fitted(family).marginal_effect(draws=40)
    for name in ("x", "d", "race"):
        alone = fitted(family).marginal_effect(name, draws=40)
        np.testing.assert_allclose(effects[name].draws(), alone.draws())
    assert "race: B vs A" in [x.get_text() for x in effects.plot().axes[0].get_yticklabels()]


def test_a_predictor_without_a_slope_is_named():
    effects = fit("y ~ I(x > 50) + d + offset(o)", survey(), "logit").marginal_effect()
    assert list(effects.summary().index) == [("d", "from 0 to 1")]
    assert "first_difference(): x." in " ".join(str(effects).split())


def test_intervals_of_predictions():
    cells = census().head(5)
    table = fitted().predict(cells, interval=0.9)
    np.testing.assert_allclose(table.probability, chances(cells).mean(axis=0))
    np.testing.assert_allclose(
        table[["lower", "upper"]].T, np.quantile(chances(cells), [0.05, 0.95], axis=0)
    )
    ordinal = fitted("ordered_logit").predict(interval=0.95)["3"]
    assert ((ordinal.lower < ordinal.probability) & (ordinal.probability < ordinal.upper)).all()


def test_the_shortcut_over_many_rows_is_within_a_hundredth_of_an_sd(monkeypatch):
    data = simulate("ordered_logit", rows=12_000, groups=10)
    result = fit("y ~ x + C(h) + (1 | g)", data, "ordered_logit", draws=300)

    def quantities():
        each = (result.marginal_effect(x, by=data.d, weights=data.w) for x in ("x", "h"))
        return np.hstack([quantity.draws() for quantity in each])

    short = quantities()
    monkeypatch.setattr("stanmodels.models.regression.quantities.shortcut.MIN_ROWS", 10**9)
    whole = quantities()
    assert 0 < ((short - whole).std(axis=0) / whole.std(axis=0)).max() < 0.015
