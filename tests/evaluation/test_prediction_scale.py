"""Which range a folder of predictions is read in, on each side of each limit."""

import numpy as np
import pytest

from masklint.testing import draw
from tests.drawing import changed, shapes
from tests.evaluation.test_scores import evaluate


@pytest.mark.parametrize(
    ("stray", "scale"),
    [(-0.35, "0 to 1;"), (-0.7, "logits"), (1.005, "0 to 1;")],
)
def test_probabilities_may_overshoot_a_little(stray, scale):
    prediction = changed(shapes() / np.float32(255), (0, 0), stray)
    assert evaluate([shapes()], [prediction], "npy").prediction_scale.startswith(scale)


@pytest.mark.parametrize(("highest", "scale"), [(100, "0 to 100;"), (150, "0 to 255;")])
def test_one_file_beyond_the_range_widens_it(highest, scale):
    predictions = [shapes(values=[highest if n == 1 else 100]) for n in range(9)]
    assert evaluate([shapes()] * 9, predictions).prediction_scale.startswith(scale)


@pytest.mark.parametrize(("red", "foreground"), [(230, "#e60000"), (150, "#ff0000")])
def test_a_commoner_colour_is_foreground_unless_it_is_much_fainter(red, foreground):
    colours = {".": (0, 0, 0), "r": (red, 0, 0), "R": (255, 0, 0)}
    prediction = draw("..... .rrR. .....", values=colours)
    assert foreground in evaluate([draw("..... .###. .....")], [prediction]).prediction_scale


@pytest.mark.parametrize(("prediction", "soft"), [(".##.", False), (".#+.", True)])
def test_only_soft_predictions_have_an_auc(prediction, soft):
    assert (evaluate([draw(".##.")], [draw(prediction)]).after["auc"] is not None) == soft
