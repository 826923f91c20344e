import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import masklint
from masklint.testing import write_files
from tests.drawing import changed, faults, masks_only, resized, rgb, saved, shapes, through_jpeg

COLOURS = np.array([[0, 0, 0], [200, 30, 30], [30, 180, 60], [40, 60, 220]], np.uint8)
LEVELS = (85, 170, 255)


def several(make):
    return [make(seed) for seed in range(4)]


def nuclei(seed):
    random = np.random.default_rng(seed)
    plane = np.zeros((128, 128), np.uint16)
    for number in range(1, 30 + 7 * seed):
        row, column = random.integers(0, 120, 2)
        plane[row : row + 7, column : column + 7] = number
    return plane


def layers(seed):
    rows = np.arange(96)[:, None] - 30 - (6 * np.sin(np.arange(96) / 15 + seed)).astype(int)
    return (rows // 2).clip(0, 7).astype(np.uint8)


SETS = {
    "0/255": (several(shapes), "binary", [0, 255], None),
    "0/1": (several(lambda s: shapes(s, [1])), "binary", [0, 1], None),
    "0/38": (several(lambda s: shapes(s, [38])), "binary", [0, 38], None),
    "0/65535": (several(lambda s: shapes(s) * np.uint16(257)), "binary", [0, 65535], None),
    "red": (several(lambda s: COLOURS[shapes(s, [1])]), "binary", ["#000000", "#c81e1e"], None),
    "thin lines": ([np.eye(64, dtype=np.uint8) * 255] * 2, "binary", [0, 255], None),
    "thin jpeg lines": (
        [through_jpeg(np.eye(64, dtype=np.uint8) * 255)] * 2,
        "binary",
        [0, 255],
        None,
    ),
    "all resized": (several(lambda s: resized(shapes(s))), "binary", [0, 255], None),
    "enlarged four times": (
        several(lambda s: resized(shapes(s, side=48), 4, Image.BICUBIC)),
        "binary",
        [0, 255],
        None,
    ),
    "0, 1 and 255": (several(lambda s: shapes(s, [1, 255])), "classes", [0, 1], 255),
    "one id per file": (several(lambda s: shapes(s, [s + 1])), "classes", [0, 1, 2, 3, 4], None),
    "levels": (several(lambda s: shapes(s, LEVELS)), "classes", [0, *LEVELS], None),
    "levels, one file 0/255": ([shapes(), shapes(1, [128, 255])], "classes", [0, 128, 255], None),
    "resized levels": (
        several(lambda s: resized(shapes(s, LEVELS))),
        "classes",
        [0, *LEVELS],
        None,
    ),
    "jpeg levels": (
        several(lambda s: through_jpeg(shapes(s, LEVELS))),
        "classes",
        [0, *LEVELS],
        None,
    ),
    "resized ids": (several(lambda s: resized(shapes(s, [7, 15]))), "classes", [0, 7, 15], None),
    "a rare class": (
        [shapes(0, [1, 2]), changed(shapes(1, [1]), np.s_[:2, :2], 3)],
        "classes",
        [0, 1, 2, 3],
        None,
    ),
    "a rare second class": (
        [shapes(0, [1]), changed(shapes(1, [1]), np.s_[:3, :3], 2)],
        "classes",
        [0, 1, 2],
        None,
    ),
    "thin layers": (several(layers), "classes", list(range(8)), None),
    "scribbles on an ignored ground": (
        [changed(shapes(0, [1, 2]), np.arange(96) % 9 > 0, 255)],
        "classes",
        [0, 1, 2],
        255,
    ),
    "1-bit files among 0/255 ones with strays": (
        [saved(shapes() > 0), changed(shapes(), (1, 1), 2), shapes()],
        "binary",
        [0, 255],
        None,
    ),
    "thin ids in the red channel": (
        [np.dstack([changed(shapes(0, [1, 7]), np.s_[90, 5:60], 3), *[shapes(0, [0])] * 2])],
        "colours",
        ["#000000", "#010000", "#030000", "#070000"],
        None,
    ),
    "small regions of close ids": (
        [changed(shapes(0, [50]), np.s_[56:92, 8:44], np.arange(36, dtype=np.uint8) // 4 + 41)],
        "classes",
        [0, *range(41, 51)],
        None,
    ),
    "fine-grained ids": (
        [np.random.default_rng(0).integers(0, 5, (40, 40), np.uint8)],
        "classes",
        list(range(5)),
        None,
    ),
    "colours": (
        several(lambda s: COLOURS[shapes(s, [1, 2])]),
        "colours",
        ["#000000", "#1eb43c", "#c81e1e"],
        None,
    ),
    "instances": (several(nuclei), "instances", [], None),
    "soft": (several(lambda s: ndimage.gaussian_filter(shapes(s), 4)), "soft", [], None),
}


@pytest.mark.parametrize("name", SETS)
def test_scheme(data, name):
    masks, *expected = SETS[name]
    (found,) = masklint.check(masks_only(data, *masks)).sets
    assert [found.kind, found.values, found.ignore] == expected


@pytest.mark.parametrize(
    "name",
    [
        "thin lines",
        "a rare class",
        "thin layers",
        "instances",
        "soft",
        "colours",
        "fine-grained ids",
    ],
)
def test_sound_sets_have_no_findings(data, name):
    assert faults(masks_only(data, *SETS[name][0])) == []


def test_jpeg_colours_are_counted_once(data):
    masks = several(lambda seed: COLOURS[shapes(seed, [1, 2, 3])])
    (found,) = masklint.check(masks_only(data, *masks, extension="jpg")).sets
    assert (found.kind, len(found.values)) == ("colours", 4)


def test_a_small_class_under_jpeg_noise_is_a_class(data):
    masks = [changed(shapes(seed), np.s_[70:79, 67:76], 128) for seed in range(3)]
    (found,) = masklint.check(masks_only(data, *masks, extension="jpg")).sets
    assert found.kind == "classes"
    assert found.values[1] == pytest.approx(128, abs=6)


def test_minus_one_means_ignore(data):
    masks_only(
        data, shapes(values=[2, 3]).astype(np.int32) - (shapes(values=[0, 4])), extension="npy"
    )
    assert masklint.check(data).sets[0].ignore == -1


def test_grey_files_belong_to_a_colour_set(data):
    white = np.vstack([COLOURS, [[255, 255, 255]]]).astype(np.uint8)
    masks_only(data, white[shapes(0, [1, 4])], white[shapes(1, [1, 2])], rgb(shapes(2)))
    assert faults(data) == []


def test_palette_of_noisy_greys_is_read_as_greys(data):
    write_files(data, {f"masks/{s}.gif": saved(resized(shapes(s)), "GIF") for s in range(3)})
    assert masklint.check(data).sets[0].values == [0, 255]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "labelmap.txt",
            "# label:color_rgb:parts:actions\n"
            "background:0,0,0::\nsky:30,180,60::\nroad:200,30,30::\n",
        ),
        ("class_dict.csv", "name,r,g,b\nbackground,0,0,0\nsky, 30, 180, 60\nroad,200,30,30\n"),
    ],
)
def test_colour_tables_give_names_and_order(data, name, text):
    masks_only(data, COLOURS[shapes(0, [1, 2])], COLOURS[shapes(1, [1, 2])])
    (data / name).write_text(text)
    assert masklint.check(data).sets[0].names["#c81e1e"] == "road"
    table = masklint.fix(data, to_ids=True).sets[0].table
    assert table == [("#000000", 0, "background"), ("#1eb43c", 1, "sky"), ("#c81e1e", 2, "road")]
    assert faults(data) == []
    assert not masklint.fix(data, to_ids=True).fixed


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("_classes.csv", "Pixel Value, Class\n0, background\n1, sky\n2, road\n"),
        ("_classes.csv", "\ufeffPixel Value;Class\r\n0;background\r\n\r\n1;sky\r\n2;road\r\n;\r\n"),
        ("class_names.txt", "__ignore__\n_background_\nsky\nroad"),
        ("dataset.json", '{"labels": {"background": 0, "sky": 1, "road": 2}}'),
        ("dataset.json", '{"labels": {"0": "background", "1": "sky", "2": "road"}}'),
    ],
)
def test_id_tables_declare_the_scheme(data, name, text):
    masks_only(data, shapes(0, [1]), shapes(1, [1]), shapes(2, [1, 9]))
    (data / name).write_bytes(text.encode())
    result = masklint.check(data)
    assert (result.sets[0].values, result.sets[0].names["2"]) == ([0, 1, 2], "road")
    assert faults(data) == [("unknown-class", "2.png"), ("unused-class", "masks")]


def test_a_broken_table_that_nobody_asked_for_is_a_note(data):
    masks_only(data, shapes())
    (data / "dataset.json").write_text("[]")
    result = masklint.check(data)
    assert result.ok
    assert "not a class table" in result.notes[0]
