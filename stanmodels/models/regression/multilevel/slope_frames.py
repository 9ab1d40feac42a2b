"""Where random slopes have their default priors: at the centre of x, for a typical change."""

import numpy as np

from stanmodels.core.protocol import Record
from stanmodels.data import Design
from stanmodels.data.types import Sample
from stanmodels.models.regression.default_slopes import PredictorScales


def learn_frame(design: Design, sample: Sample, place: int, is_stated: bool) -> Record:
    """A grouping's `frame`, and the `scales` of its SDs' default priors in units of eta.

    A prior that the user states is at x = 0, and then so are that grouping's other ones.
    """
    frames, scales = [], []
    for part, correlated in design.varying(place):
        frame, scale = np.eye(part.size), np.ones(part.size)
        if part.columns:
            measured = PredictorScales(design, part, sample, np.ones(len(part.columns), bool))
            slopes = slice(int(part.has_intercept), None)
            scale[slopes] = measured.typical_slopes()
            if correlated and not is_stated:
                frame[slopes, slopes], centre = measured.frame()
                frame[: slopes.start, slopes] = -centre
            elif part.has_intercept:  # far from the data, the slopes spread the intercepts out
                scale[0] = np.hypot(1, np.linalg.norm(measured.distances() * scale[slopes]))
        frames.append(frame)
        scales += scale.tolist()
    whole, start = np.zeros((len(scales), len(scales))), 0
    for frame in frames:
        whole[start : start + len(frame), start : start + len(frame)] = frame
        start += len(frame)
    return {"frame": whole.tolist(), "scales": scales}
