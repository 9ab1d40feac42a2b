"""What a fit says of its survey design."""

from stanmodels.data import Design
from stanmodels.data.survey_design import SurveyDesign
from stanmodels.models.regression.survey.group_weights import finest


def kind(design: Design) -> str:
    return f"{'survey-weighted' if design.weights else 'design-based'} pseudo-posterior"


def sizes(survey: SurveyDesign) -> str:
    parts = [f"{survey.n_clusters:,} clusters of {survey.clusters}"] if survey.clusters else []
    parts += [f"{len(survey.drawn):,} strata of {survey.strata}"] if survey.strata else []
    return " in ".join(parts)


def conventions(design: Design) -> list[str]:
    if not design.is_survey:
        return []
    survey = design.survey
    given = {
        "weights": design.weights,
        "clusters": survey and survey.clusters,
        "strata": survey and survey.strata,
    }
    *others, last = (x for x in given if given[x])
    text = "Intervals allow for the " + (f"{', '.join(others)} and {last}" if others else last)
    if survey:
        text += f", with {survey.df:,} degrees of freedom"
    if not given["clusters"]:
        text += ", but not for clustering"
    found = [f"{text}. A pseudo-posterior has no marginal likelihood."]
    if design.effects and (name := design.effects[finest(design)].name):
        found.append(
            f"Within each {name}, the rows' weights are scaled to sum to its effective sample size."
        )
    return found
