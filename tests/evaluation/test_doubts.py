"""Where `eval` gives no figure, it says why, and its way forward works."""

from collections import Counter

import numpy as np
import pytest

import masklint
from masklint.evaluation.counting import Counter as PairCounter
from masklint.testing import write_files
from tests.drawing import VIRIDIS, cells, photo, resized, rgb, shapes, through_jpeg
from tests.evaluation.test_scores import EMPTY, evaluate

BINARY, IDS = shapes(), shapes(0, (1, 2))
COLOURS = np.uint8([(0, 0, 0), (250, 0, 0), (0, 0, 250)])
ONE_HOT = np.eye(3, dtype=np.uint8)[IDS]
ON_BLUE = np.uint8([(0, 0, 250), (255, 255, 255)])[BINARY // 255]
ABOVE_0 = {"prediction_threshold": 0}
#: By the words of the refusal: masks, predictions, and options under which they score 1.
DOUBTS = {
    "ids or faint probabilities": ([IDS > 0], [IDS], ABOVE_0),
    "may be ids or probabilities": ([cells(200) > 0], [cells(200).astype("u1")], ABOVE_0),
    "may be another class": ([BINARY // 255], [BINARY // 255 * 2], ABOVE_0),
    "may or may not be logits": ([BINARY], [BINARY / 400 - 0.3], ABOVE_0),
    "all white": ([~EMPTY], [rgb(~EMPTY)], ABOVE_0),
    "some to 255": ([BINARY] * 2, [BINARY / 300, BINARY], ABOVE_0),
    "may mean the opposite": ([BINARY], [ON_BLUE], None),
    "photos, overlays or several classes": ([BINARY], [photo(BINARY)], None),
    "not one colour on black": ([BINARY], [COLOURS[IDS]], None),
    "number its classes otherwise": ([COLOURS[IDS]], [IDS], {"classes": "#000000,#fa0000,#0000fa"}),
    "predicted as 1 lies on 2": ([shapes(0, (2, 5))], [IDS], {"classes": "0,2,5"}),
    "predicted as 2 lies on 1": ([IDS], [np.uint8([4, 2, 3])[IDS]], None),
    "predicted as 255 lies on 1": ([shapes(0, (1, 255))] * 2, [BINARY, BINARY // 255], None),
    "hold only 0 and 255": ([shapes(0, (1, 2, 255))], [BINARY], None),
    "one score per pixel": ([IDS], [IDS / 3], None),
    "JPEG or smooth resizing": ([COLOURS[IDS]], [through_jpeg(COLOURS[IDS])], None),
    "have 4 planes": ([shapes(0, (1, 7))], [np.eye(4)[IDS]], None),
    "only a foreground": ([BINARY], [ONE_HOT], None),
    "do not add up to 1": ([IDS], [ONE_HOT[..., 1:]], None),
    "differ in their number of planes": ([IDS] * 2, [ONE_HOT, IDS], None),
    "stretched to its own highest": ([IDS] * 2, [shapes(0, (127, 255)), BINARY], None),
    "ends at the same value": ([VIRIDIS[3 * IDS], VIRIDIS[6 * (IDS == 1)]], [IDS] * 2, None),
    "masks are soft": ([resized(shapes(side=12), 8)], [BINARY], None),
}


@pytest.mark.parametrize("words", DOUBTS)
def test_a_doubt_is_named(words):
    masks, predictions, options = DOUBTS[words]
    with pytest.raises(masklint.MasklintError, match=words):
        evaluate(masks, predictions, "npy")
    if options:
        assert evaluate(masks, predictions, "npy", **options).after["iou"] == 1


@pytest.mark.parametrize(
    ("mask", "words"),
    [
        (ONE_HOT, "several planes"),
        (np.moveaxis(ONE_HOT, -1, 0), "one-hot"),
        (np.add.outer(np.arange(96.0), np.arange(96.0)) * 17.3 + 900, "continuous values"),
    ],
)
def test_masks_that_are_no_plane_of_labels_get_no_figure(data, cli, mask, words):
    write_files(data, {"masks/0.npy": mask, "../out/0.npy": mask})
    outcome = cli("eval", "masks", "--predictions", "../out")
    assert (outcome.status, words in outcome.err) == (2, True)


@pytest.mark.parametrize("marked", [0, 35, 69])
def test_one_prediction_among_many_empty_ones_sets_the_encoding(marked):
    masks = [BINARY if n == marked else EMPTY for n in range(70)]
    assert evaluate(masks, [COLOURS[mask // 255] for mask in masks]).after["iou"] == 1


def test_predictions_beyond_the_sample_are_read_once(monkeypatch):
    reads, read = Counter(), PairCounter.read_prediction

    def counting(self, path, *arguments):
        reads[path] += 1
        return read(self, path, *arguments)

    monkeypatch.setattr(PairCounter, "read_prediction", counting)
    evaluate([BINARY] * 30, [resized(shapes(n, side=64)) for n in range(30)], jobs=1)
    assert reads.total() == 30 + 8


def test_a_share_of_the_range_is_a_probability_for_logits_too():
    logits = np.where(BINARY, np.where(IDS == 1, 0.3, 5), -5)
    assert evaluate([BINARY], [logits], "npy", prediction_threshold=0.5).after["iou"] == 1
    assert evaluate([BINARY], [logits], "npy", prediction_threshold=0.6).after["iou"] < 1


@pytest.mark.parametrize("inverted", [True, False])
def test_inverted_predictions_are_pointed_out(data, inverted):
    files = {"masks/0.png": BINARY, "preds/0.png": 255 - BINARY if inverted else BINARY}
    notes = masklint.evaluate(write_files(data, files), data / "preds").notes
    assert any("inverted" in note for note in notes) == inverted
