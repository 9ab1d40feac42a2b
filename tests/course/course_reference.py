"""The course's numerical answers, worked out without the library's statistics.

Each function gives one notebook's answers, task by task. Those that need a notebook's data take
them as arguments, under the notebook's names.
"""

import numpy as np
from scipy import integrate, linalg, optimize, special, stats


def shortest_interval(distribution):
    def width(below):
        return distribution.ppf(below + 0.95) - distribution.ppf(below)

    below = optimize.minimize_scalar(width, bounds=(0, 0.05), options={"xatol": 1e-10}).x
    return distribution.ppf([below, below + 0.95])


def intervals():
    counts = np.arange(121)
    share = counts / 120
    margin = 1.96 * np.sqrt(share * (1 - share) / 120)
    posterior = stats.beta(4, 118)
    low, high = posterior.interval(0.95)
    return {
        "1.1": (share[3] - margin[3], share[3] + margin[3]),
        "1.3": (stats.binom.pmf(counts, 120, 0.03) @ (abs(share - 0.03) <= margin),),
        "1.4": (high, shortest_interval(posterior)[1], posterior.sf(0.05)),
        "1.5": (0.95, np.diff(stats.beta.cdf([low, high], 13, 207))[0]),
    }


def poll():
    worth = 0.491 * 0.509 / 0.022**2 - 1
    a, b = 0.491 * worth, 0.509 * worth
    posterior = stats.beta(a + 279, b + 230)
    return {
        "2.1": (279 / 509, np.sqrt(279 * 230 / 509**3)),
        "2.2": (a, b),
        "2.3": (posterior.mean(), *shortest_interval(posterior), 509 / (509 + worth)),
        "2.4": (stats.beta.sf(0.5, 280, 231), posterior.sf(0.5), posterior.sf(0.5)),
        "2.5": ((a + 4) / (worth + 6), (a + 300) / (worth + 450), 9 * worth),
        "2.6": (stats.betabinom.sf(500, 1000, a + 279, b + 230),),
    }


def priors(districts, voters):
    sd = 4 / stats.norm.ppf(0.95)
    truth, asked, yes = (districts[name].to_numpy() for name in ("truth", "asked", "yes"))
    a, b = optimize.fmin(
        lambda x: -stats.betabinom.logpmf(yes, asked, *x).sum(), [5, 10], xtol=1e-7, disp=False
    )
    estimates = (yes / asked, (yes + a) / (asked + a + b))
    design = np.column_stack([np.ones(120), voters["visit"]]) / 15

    def effect(mean, sd):
        precision = np.diag([20.0**-2, sd**-2])
        pull = design.T @ voters["rating"] / 15 + precision @ [50, mean]
        return np.linalg.solve(design.T @ design + precision, pull)[1]

    rate = optimize.brentq(lambda r: stats.truncexpon.mean(15 * r, scale=1 / r) - 4, 0.01, 1)
    grid = np.linspace(-15, 25, 4001)
    residuals = voters["rating"].to_numpy() - 50 - grid[:, None] * voters["visit"].to_numpy()
    log = stats.multivariate_normal.logpdf(residuals, cov=225 * np.eye(120) + 400)
    mixed = special.softmax(
        log + np.log(stats.norm.pdf(grid, 6, 2.43) + stats.norm.pdf(grid, 0, 1.5))
    )
    return {
        "3.1": (sd, stats.norm.cdf(-6 / sd)),
        "3.2": (np.sqrt((sd**2 + 1.5**2) / 2 + 9), ((sd**-2 + 1.5**-2) / 2) ** -0.5),
        "3.3": (a / (a + b), a + b),
        "3.4": tuple(np.sqrt(np.mean((x - truth) ** 2)) for x in estimates),
        "3.5": (effect(6, sd), effect(0, 1.5)),
        "3.6": (1 / 14, 0.5 / 13, stats.linregress(voters["visit"], voters["rating"]).slope),
        "3.7": (stats.truncexpon.sf(10, 15 * rate, scale=1 / rate),),
        "3.8": (4 - mixed @ grid, mixed[grid > 4].sum()),
    }


def samplers():
    risk, grid = stats.beta(9, 5), np.linspace(0, 1, 1001)
    flow = np.minimum.outer(risk.pdf(grid), risk.pdf(grid))
    acceptance = np.sum(flow * stats.norm.pdf(grid[:, None], grid, 0.3)) / 1000**2

    # On a normal target, a leapfrog step is a linear map of (position, momentum).
    precision, one, zero = np.linalg.inv([[1, 0.95], [0.95, 1]]), np.eye(2), np.zeros((2, 2))
    energy = np.block([[precision, zero], [zero, one]])

    def change(states, size, steps):
        kick = np.block([[one, zero], [-size / 2 * precision, one]])
        path = np.linalg.matrix_power(
            kick @ np.block([[one, size * one], [zero, one]]) @ kick, steps
        )
        return np.sum(states @ (path.T @ energy @ path - energy) * states, axis=-1) / 2

    states = np.random.default_rng(0).multivariate_normal([0] * 4, np.linalg.inv(energy), 200_000)
    accepted = [np.exp(-change(states, 0.35, k).clip(0)).mean() for k in range(1, 16)]
    stability_limit = 2 * np.sqrt(1 - 0.95)
    odds = stats.betaprime(9, 5)
    return {
        "4.1": (odds.mean(), odds.std() / 200),
        "4.2": (acceptance, risk.mean(), risk.std()),
        "4.3": (0.95, 0.95**2),
        "4.4": (
            change(np.array([-1.5, -1.2, 1, 0.5]), 0.1, 30),
            np.ceil(10 * stability_limit) / 10,
        ),
        "4.5": (np.mean(accepted), None),
    }


def ordered_logit_draws(anes):
    """By importance resampling, under independent priors as wide as the defaults."""
    x, y = anes[["selfLR", "age", "educ"]].to_numpy(), anes["PID"].to_numpy()
    centre, scale = x.mean(axis=0), x.std(axis=0)
    z = (x - centre) / scale

    def log_density(point):
        cuts, eta = np.r_[-np.inf, point[3:], np.inf], z @ point[:3]
        chances = special.expit(cuts[y + 1] - eta) - special.expit(cuts[y] - eta)
        prior = np.sum((point / np.repeat([2.5, 5], [3, 6])) ** 2) / -2
        return prior + np.log(chances.clip(1e-300)).sum()

    mode = optimize.minimize(lambda p: -log_density(p), [1, 0, 0, -2, -1, 0, 0.3, 1, 2]).x
    steps = 1e-3 * np.eye(9)
    corners = ((1, 1), (-1, -1), (1, -1), (-1, 1))
    hessian = [
        [sum(i * j * log_density(mode + i * a + j * b) for i, j in corners) for a in steps]
        for b in steps
    ]
    proposal = stats.multivariate_t(mode, np.linalg.inv(np.array(hessian) / -4e-6), df=30, seed=0)
    points = proposal.rvs(20_000)
    weights = special.softmax([log_density(p) for p in points] - proposal.logpdf(points))
    points = points[np.searchsorted(weights.cumsum(), (np.arange(10_000) + 0.5) / 10_000)]
    slopes = points[:, :3] / scale
    return x, slopes, points[:, 3:] + (slopes @ centre)[:, None]


def diagnostics(anes):
    return {
        "5.2": (3, 1),
        "5.3": (None, None, 0.3),
        "5.4": (0, stats.norm.cdf(-2.5 / 1.5)),
        "5.5": (ordered_logit_draws(anes)[1][:, 0].mean(), None),
    }


def forecast(elections):
    x = np.column_stack([np.ones(13), elections[["partisanship", "popularity", "term"]]])
    beta, squares = np.linalg.lstsq(x, elections["vote"])[:2]
    df, variance = 9.001, (squares[0] + 0.001) / 9.001

    def student(row, noise=0):
        scale = np.sqrt(variance * (row @ np.linalg.inv(x.T @ x) @ row + noise))
        return stats.t(df, row @ beta, scale)

    slope, coming = student(np.array([0, 1, 0, 0])), np.array([1, 52, 56, 2])
    nodes, weights = special.roots_hermitenorm(60)
    majorities = [student(np.array([1, 52, 56 + 8 * z, 2]), 1).sf(50) for z in nodes]
    return {
        "6.1": (slope.mean(), slope.std()),
        "6.2": (slope.cdf(0.96) - slope.cdf(0.56), student(np.array([0, 0, 4, 1])).sf(0)),
        "6.3": tuple(np.ptp(student(coming, noise).interval(0.95)) for noise in (0, 1)),
        "6.4": (student(coming, 1).sf(50),),
        "6.5": (np.average(majorities, weights=weights),),
    }


def ordinal(anes):
    x, slopes, cuts = ordered_logit_draws(anes)
    typical = x.mean(axis=0, keepdims=True)

    def up_to(category, rows):
        return special.expit(cuts[:, category] - rows @ slopes.T).mean()

    def change(rows):
        low, high = (rows * [1, 1, 0] + [0, 0, educ] for educ in (1, 7))
        return up_to(5, low) - up_to(5, high)

    def surprise(group):
        inside = x[:, 0] == group
        expected = inside.sum() * (up_to(3, x[inside]) - up_to(2, x[inside]))
        return abs(stats.poisson.sf((anes["PID"][inside] == 3).sum() - 1, expected) - 0.5)

    moderate = np.array([[4, 40, 5]])
    return {
        "7.1": (np.exp(slopes[:, 0]).mean(), np.mean(slopes[:, 1] < 0)),
        "7.2": (up_to(1, moderate) - up_to(0, moderate),),
        "7.3": (change(x), change(typical)),
        "7.4": (up_to(0, typical), up_to(0, x)),
        "7.5": (max(range(1, 8), key=surprise), None),
    }


def bayes_factors(anes):
    def for_tie(yes, n, shape):
        return stats.binom.pmf(yes, n, 0.5) / stats.betabinom.pmf(yes, n, shape, shape)

    intercept, slope = np.linspace(-0.9, 0.3, 121)[:, None], np.linspace(-0.2, 0.4, 601)
    groups = anes.groupby("educ")["vote"].agg(["sum", "size"])

    def without_slope_prior(slope):
        total = 640 + stats.norm.logpdf(intercept, 0, 1.5)  # the constant prevents underflow
        for educ, yes, size in groups.itertuples():
            eta = intercept + slope * (educ - 4.5)
            total = total + yes * eta - size * np.logaddexp(0, eta)
        return np.exp(total).sum(axis=0)

    ratio = without_slope_prior(slope) / without_slope_prior(0)
    joint = {sd: ratio * stats.norm.pdf(slope, 0, sd) for sd in (0.2, 10, 100)}
    log = {sd: np.log(np.trapezoid(density, slope)) for sd, density in joint.items()}
    realistic = for_tie(279, 509, 50)
    return {
        "8.1": (2 * stats.binom.sf(278, 509, 0.5), for_tie(279, 509, 1)),
        "8.2": (realistic, realistic / (realistic + 4)),
        "8.3": (for_tie(60, 100, 1), for_tie(501_000, 1_000_000, 1)),
        "8.4": (log[0.2], np.average(np.heaviside(slope.round(6), 0.5), weights=joint[0.2])),
        "8.5": (log[10], log[100], np.average(slope, weights=joint[100])),
    }


def grouped_regression(cases, labels):
    """With normal effects by `labels`: the log evidence, mean slope, and their SD on a grid."""
    sigmas, taus = np.linspace(1.5, 2.7, 25), np.linspace(0.1, 25, 250)
    x, y = np.column_stack([np.ones(240), cases["gravity"]]), cases["months"].to_numpy() - 24
    values, vectors = np.linalg.eigh((labels[:, None] == labels).astype(float))
    x, y = vectors.T @ x, vectors.T @ y
    weights = 1 / (sigmas[:, None, None] ** 2 + taus[:, None] ** 2 * values)
    precision = np.einsum("stn,ni,nj->stij", weights, x, x) + np.diag([1 / 100, 1 / 25])
    pull = (weights * y) @ x
    mean = np.linalg.solve(precision, pull[..., None])[..., 0]
    log = np.log(weights / (2 * np.pi)).sum(axis=2) - np.linalg.slogdet(precision)[1]
    log = (log - weights @ y**2 + (pull * mean).sum(axis=2)) / 2 - np.log(10 * 5)
    log += stats.halfnorm.logpdf(sigmas, 0, 5)[:, None] + stats.halfnorm.logpdf(taus, 0, 5)
    posterior = special.softmax(log)
    evidence = special.logsumexp(log) + np.log(0.05 * 0.1)
    return evidence, np.sum(posterior * mean[..., 1]), taus, posterior.sum(axis=0)


def dirichlet_process(cases, severe):
    """The values in `long_run` are from the library's sampler, with 4 x 25,000 draws."""
    long_run = {"middling": 0.0052, "slope": 2.9803, "within": 0.9028, "two": 0.4628}
    judge = cases["judge"].to_numpy()
    normal, slope, taus, chances = grouped_regression(cases, judge)

    # Any partition gives p(y) = p(y, partition) / P(partition | y). The true camps are practically
    # the only partition into two, so theirs is the probability of two clusters.
    def urn(m):
        sizes = special.gammaln([severe.sum(), 40 - severe.sum()]).sum()
        return m**2 * np.exp(sizes + special.gammaln(m) - special.gammaln(m + 40))

    camps = integrate.quad(lambda m: urn(m) * stats.gamma.pdf(m, 2, scale=0.5), 0, 30, epsabs=0)[0]
    dp = grouped_regression(cases, severe[judge])[0] + np.log(camps / long_run["two"])
    return {
        "9.1": (chances @ (2 * stats.norm.cdf(1 / taus) - 1),),
        "9.2": tuple(m * (special.digamma(m + 40) - special.digamma(m)) for m in (1, 10)),
        "9.3": (long_run["middling"], slope, long_run["slope"]),
        "9.4": (long_run["within"], 0, long_run["two"]),
        "9.5": (dp - normal,),
    }


def ideal_points(votes):
    """By Albert and Chib's Gibbs sampler. Standardised positions lie on a sphere, on which their
    conditional is von Mises and Fisher's."""
    cast = votes.drop(columns=["party", "state", "icpsr"])
    yea, nay = cast.isin([1, 2, 3]).to_numpy(), cast.isin([4, 5, 6]).to_numpy()
    divides = yea.any(axis=0) & nay.any(axis=0)
    side, rng = (1.0 * yea - nay)[:, divides], np.random.default_rng(1)
    x, items, kept = np.where(votes.party == "R", 1.0, -1.0), np.zeros((2, side.shape[1])), []
    sphere = linalg.helmert(len(x)) * np.sqrt(len(x) - 1)
    for _ in range(8_000):
        design = np.column_stack([x, np.ones(len(x))])
        eta = design @ items
        share = np.where(side == 0, 1, special.ndtr(side * eta)) * (1 - rng.random(eta.shape))
        latent = eta - np.where(side == 0, 1, side) * special.ndtri(share)
        covariance = np.linalg.inv(design.T @ design + np.eye(2) / 4)
        noise = np.linalg.cholesky(covariance) @ rng.normal(size=items.shape)
        items = covariance @ design.T @ latent + noise
        pull = sphere @ (latent - items[1]) @ items[0]
        size = np.linalg.norm(pull)
        x = stats.vonmises_fisher.rvs(pull / size, size, random_state=rng)[0] @ sphere
        kept.append(x)
    draws, place = np.array(kept[1000:]), votes.index.get_loc
    medians = [np.median(draws[:, votes.party == party], axis=1).mean() for party in "RD"]
    return {
        "10.1": ((~divides).sum(),),
        "10.2": (np.mean(draws[:, place("CHAFEE (R RI)")] < draws[:, place("NELSON (D NE)")]),),
        "10.3": (medians[0] - medians[1],),
    }


def blocs(few, house):
    """By summing over every assignment of the few, and by the EM algorithm for the House."""
    yea, nay = ((few == code).to_numpy(float) for code in (1, 0))
    evidence = []
    for number in (1, 2, 3):
        members = np.eye(number)[np.indices([number] * len(few)).reshape(len(few), -1).T].mT
        log_p = special.betaln(members @ yea + 1, members @ nay + 1).sum(axis=(1, 2))
        log_p += special.gammaln(members.sum(axis=2) + 1).sum(axis=1) + special.gammaln(number)
        evidence.append(special.logsumexp(log_p) - special.gammaln(len(few) + number))
    yea, nay = ((house.drop(columns="party") == code).to_numpy(float) for code in (1, 0))
    is_democrat = (house.party == "democrat").to_numpy()
    weights = np.array([is_democrat, ~is_democrat], float)
    for _ in range(200):
        chance = (weights @ yea + 1) / (weights @ (yea + nay) + 2)
        log_p = np.log(chance) @ yea.T + np.log1p(-chance) @ nay.T
        weights = special.softmax(log_p + np.log(weights.mean(axis=1))[:, None], axis=0)
    return {
        "11.1": (special.softmax(evidence)[1],),
        "11.2": (np.mean((weights[0] > 0.5) == is_democrat),),
    }


def poststratification(survey, census, truth):
    """Given the states' SD, all else is normal. That SD is summed out on a grid."""

    def design(rows):
        return np.column_stack([np.ones(len(rows)), rows["degree"], np.eye(30)[rows["state"] - 1]])

    x, y, counts = design(survey), survey["rating"].to_numpy() - 50, census["N"].to_numpy()
    in_state = np.eye(30)[census["state"] - 1].T * counts
    states = in_state / in_state.sum(axis=1, keepdims=True) @ design(census)
    logs, means, above = [], [], []
    for tau in np.linspace(0.02, 15, 400):
        variances = np.r_[400, 400, np.full(30, tau**2)]
        covariance = np.linalg.inv(x.T @ x / 225 + np.diag(1 / variances))
        means.append(covariance @ x.T @ y / 225)
        log = np.linalg.slogdet(covariance)[1] - np.log(variances).sum() + means[-1] @ x.T @ y / 225
        logs.append(log / 2 + stats.halfnorm.logpdf(tau, 0, 10))
        sds = np.sqrt(np.diag(states @ covariance @ states.T))
        above.append(special.ndtr(states @ means[-1] / sds).sum())
    weights = special.softmax(logs)
    mean, errors = weights @ means, survey.groupby("state")["rating"].mean() - truth
    return {
        "12.1": (errors.mean(), np.sqrt(np.mean(errors**2))),
        "12.2": (80 / 305, 1280 / 1505),
        "12.3": (50 + np.average(design(census) @ mean, weights=counts), 50 + np.mean(x @ mean)),
        "12.4": (np.sqrt(np.mean((50 + states @ mean - truth) ** 2)),),
        "12.5": (weights @ above,),
    }
