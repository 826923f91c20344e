import tempfile
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage import io as skio
from skimage.morphology import dilation

import masklint
from masklint.testing import write_files
from tests.drawing import (
    changed,
    faults,
    load,
    masks_only,
    photo,
    resized,
    rgb,
    saved,
    shapes,
    snapshot,
    sound,
    through_jpeg,
)

TRUTH = shapes() // 255
WHITE = np.full_like(TRUTH, 255)
FORMS = {
    "0/255": ("png", lambda m: m * 255),
    "0/1": ("png", lambda m: m),
    "1-bit": ("png", lambda m: m > 0),
    "16-bit": ("png", lambda m: m * np.uint16(65535)),
    "16-bit 0/255": ("png", lambda m: m * np.uint16(255)),
    "float tiff": ("tif", lambda m: m.astype(np.float32)),
    "jpeg": ("jpg", lambda m: m * 255),
    "rgb jpeg": ("jpeg", lambda m: rgb(m * 255)),
    "gif": ("gif", lambda m: m * 255),
    "bmp": ("bmp", lambda m: m * 255),
    "pgm": ("pgm", lambda m: m * 255),
    "webp": ("webp", lambda m: saved(m * 255, "WEBP", lossless=True)),
    "rgb 0/1": ("png", rgb),
    "palette": ("png", lambda m: saved(m, palette=[4, 2, 4, 252, 254, 252])),
    "dark red": ("png", lambda m: np.dstack([m * 100, m * 0, m * 0])),
    "alpha": ("png", lambda m: np.dstack([rgb(WHITE), m * 255])),
    "grey and alpha": ("png", lambda m: np.dstack([m * 255, m * 255])),
    "npy": ("npy", lambda m: m.astype(np.float64)),
}


@pytest.mark.parametrize("form", FORMS)
def test_foreground_survives_every_form(data, form):
    extension, store = FORMS[form]
    masks_only(data, store(TRUTH), extension=extension)
    assert not masklint.fix(data).refused
    (path,) = (data / "masks").iterdir()
    assert path.name == ("0.npy" if form == "npy" else "0.png")
    assert load(path).dtype == np.uint8
    assert np.array_equal(load(path), TRUTH)
    assert form == "npy" or Image.open(path).mode == "L"


@given(
    st.lists(
        st.sampled_from([form for form in FORMS if form != "dark red"]), min_size=1, max_size=4
    ),
    st.sampled_from(["0/1", "0/255"]),
    st.booleans(),
    st.integers(0, 99),
)
def test_any_mixture_converges_and_can_be_undone(forms, encoding, keep_names, seed):
    truths = [shapes(seed + index) // 255 for index in range(len(forms))]
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "data")
        for index, (form, truth) in enumerate(zip(forms, truths, strict=True)):
            write_files(data, {f"masks/{index}.{FORMS[form][0]}": FORMS[form][1](truth)})
        before = snapshot(data)
        result = masklint.fix(data, encoding=encoding, keep_names=keep_names)
        assert (result.refused, result.remaining) == ([], [])
        for path, truth in zip(sorted((data / "masks").iterdir()), truths, strict=True):
            pixels = load(path)
            assert np.array_equal(
                pixels[..., 0] if pixels.ndim == 3 else pixels, truth * int(encoding[2:])
            )
        assert not masklint.fix(data).fixed
        if result.fixed or result.declarations:
            masklint.undo(data)
        assert snapshot(data) == before


@pytest.mark.parametrize("threshold", [1, 64, 128, 200, 255])
def test_the_threshold_is_inclusive(data, threshold):
    noisy = resized(shapes(), 2)
    masklint.fix(masks_only(data, noisy), threshold=threshold)
    assert np.array_equal(load(data / "masks/0.png"), noisy >= threshold)


def test_kept_names_read_in_other_libraries(data):
    masks_only(data, shapes(), extension="jpg")
    masklint.fix(data, keep_names=True)
    assert np.array_equal(skio.imread(data / "masks/0.jpg"), TRUTH)
    assert faults(data) == []


def test_an_encoding_holds_until_it_is_undone(data):
    masklint.fix(masks_only(data, shapes()), encoding="0/255")
    write_files(data, {"masks/1.jpg": shapes()})
    masklint.fix(data)
    assert [load(data / f"masks/{n}.png").max() for n in (0, 1)] == [255, 255]
    masklint.fix(data, encoding="0/1")
    masklint.undo(data)
    assert not masklint.fix(data).fixed


def test_a_run_on_some_files_keeps_the_sets_encoding(data):
    masks_only(data, shapes(), rgb(shapes()), rgb(shapes()))
    result = masklint.fix(["masks/0.png", "masks/1.png"])
    assert [fixed.path for fixed in result.fixed] == ["masks/1.png"]
    assert np.array_equal(load(data / "masks/1.png"), shapes())


def stack(path):
    Image.fromarray(shapes()).save(
        path, "GIF", save_all=True, append_images=[Image.fromarray(shapes(1))]
    )


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("x.png", resized(np.eye(48, dtype=np.uint8) * 90, 2), "empty it"),
        ("x.png", changed(shapes(), np.s_[80, 10:60], 128), "may be a class"),
        ("x.jpg", TRUTH, "beyond repair"),
        ("x.png", photo(), "photo"),
        ("x.gif", stack, "animation"),
        ("x.png", imagecodecs.png_encode(rgb(TRUTH * np.uint16(65535))), "16-bit RGB"),
        ("x.png", saved(TRUTH, palette=[255, 255, 255, 0, 0, 0]), "libraries disagree"),
        ("x.png", np.dstack([shapes(), shapes(0, [0, 255])]), "disagree"),
        ("x.npy", changed(TRUTH.astype(float), 0, np.nan), "NaN"),
        ("0.jpg", shapes(), "is taken"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_leaves_the_file_and_cleans_the_rest_as_0_255(data, name, content, reason):
    masks_only(data, *(rgb(shapes(seed)) for seed in range(4)))
    before = snapshot(write_files(data, {f"masks/{name}": content}))
    result = masklint.fix(data)
    assert [(one.path, reason in one.reason) for one in result.refused] == [(f"masks/{name}", True)]
    assert snapshot(data)[f"masks/{name}"] == before[f"masks/{name}"]
    assert len(result.fixed) == 4
    assert np.array_equal(load(data / "masks/1.png"), shapes(1))
    assert (result.sets[0].blocked, "stays 0/255" in result.notes[0]) == (True, True)


def test_a_grey_region_is_a_class_unless_the_kind_is_declared(data):
    masks_only(data, shapes(), shapes(1, [200, 255]))
    assert not masklint.fix(data).fixed
    masklint.fix(data, kind="binary")
    assert np.array_equal(load(data / "masks/1.png"), shapes(1, [1, 1]))


RED, LANE = np.uint8([[0, 0, 0], [255, 0, 0], [0, 255, 0], [0, 0, 255]]), np.s_[240:243, 8:200]
DOUBTFUL_SETS = {
    "red at palette index 0": lambda n: saved(1 - shapes(n, [1]), palette=[255, 0, 0, 0, 0, 0]),
    "a class per palette": lambda n: saved(shapes(n, [1]), palette=[0, 0, 0, 80 * n, 200, 0]),
    "a thin colour class under JPEG": lambda n: saved(
        RED[changed(shapes(n, [1, 2], 256), LANE, 3)], "JPEG", quality=90
    ),
    "a thin grey class under JPEG": lambda n: saved(
        changed(shapes(n), np.s_[86:88, 8:88], 128), "JPEG", quality=90
    ),
    "point labels": lambda n: changed(shapes(n, [1]), np.s_[90, 10:70:10], 2),
    "ids ten apart under JPEG": lambda n: saved(shapes(n, [10, 20, 40], 256), "JPEG"),
}


@pytest.mark.parametrize("name", DOUBTFUL_SETS)
def test_what_may_be_a_label_is_never_lost(data, name):
    before = snapshot(masks_only(data, *map(DOUBTFUL_SETS[name], range(4))))
    assert len(masklint.fix(data).refused) == 4
    assert snapshot(data) == before


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        (np.dstack([rgb(TRUTH * 0), shapes()]), np.dstack([rgb(TRUTH * 0), WHITE])),
        (shapes(), np.pad(np.random.default_rng(0).integers(0, 12, (16, 16), np.uint8), 40)),
        (TRUTH, WHITE),
    ],
    ids=["full in alpha", "faint noise", "all ignore"],
)
def test_a_second_run_refuses_what_the_first_did(data, usual, odd):
    masks_only(data, odd, usual, usual, usual)
    before = snapshot(data)["masks/0.png"]
    for _ in range(2):
        masklint.fix(data)
        assert snapshot(data)["masks/0.png"] == before


def test_one_noisy_file_does_not_redefine_a_colour(data):
    sound_masks = [RED[changed(shapes(n, [1, 2]), np.s_[88:90, 8:60], 3)] for n in range(3)]
    masks_only(data, through_jpeg(RED[shapes(5, [1, 2])], 75), *sound_masks)
    assert {name for _, name in faults(data)} == {"0.png"}


def test_jpegs_of_ids_are_not_taken_for_binary_masks(data):
    masks_only(data, *(shapes(seed, [3, 255], 256) for seed in range(3)), extension="jpg")
    result = masklint.fix(data)
    assert (len(result.fixed), len(result.refused)) == (0, 3)


COLOURS = np.array([[0, 0, 0], [255, 0, 0], [128, 0, 0], [128, 128, 0], [0, 255, 0]], np.uint8)


@pytest.mark.parametrize(
    "method", [Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS]
)
@pytest.mark.parametrize("factor", [0.7, 1.3, 2])
@pytest.mark.parametrize(
    "table", [np.array([[0], [255], [85], [170], [0]], np.uint8), COLOURS], ids=["grey", "colour"]
)
def test_snapping_beats_the_nearest_value_fivefold(data, method, factor, table):
    ids = [shapes(seed, [1, 2, 3, 4], 200) for seed in range(3)]
    noisy = [resized(table[one].squeeze(), factor, method) for one in ids]
    result = masklint.fix(masks_only(data, *noisy))
    assert (len(result.fixed), result.refused, result.remaining) == (3, [], [])
    wrong = naive = 0
    for index, one in enumerate(ids):
        # The truth is whichever class covers most of each new pixel.
        cover = [
            resized(((table[one] == row).all(-1)).astype(np.float32), factor, method)
            for row in table
        ]
        truth = table[np.argmax(cover, axis=0)]
        nearest = (
            np.square(np.atleast_3d(noisy[index])[..., None, :] - table.astype(int))
            .sum(-1)
            .argmin(-1)
        )
        naive += (table[nearest] != truth).any(-1).sum()
        wrong += (np.atleast_3d(load(data / f"masks/{index}.png")) != truth).any(-1).sum()
    assert 5 * wrong <= naive


def test_a_grey_class_survives_in_a_tiny_mask_that_is_mostly_blur(data):
    tiny = np.zeros((8, 8), np.uint8)
    tiny[:3, 1:6], tiny[3:6, 1:5] = 255, 128
    masks_only(data, *[resized(tiny, 4, Image.Resampling.LANCZOS)] * 3)
    assert masklint.check(data).sets[0].kind == "classes"
    masklint.fix(data)
    assert abs(int(load(data / "masks/0.png")[18, 11]) - 128) < 16


def with_rim(width):
    inside = shapes(0, [1], 200) > 0
    rim = dilation(inside, np.ones((2 * width + 1,) * 2, bool)) & ~inside
    return (inside * 255 + rim * 128).astype(np.uint8)


def test_a_resized_thin_rim_is_not_thresholded_away(data):
    masks_only(data, resized(with_rim(3), 0.7, Image.Resampling.BILINEAR))
    before = snapshot(data)
    assert len(masklint.fix(data).refused) == 1
    assert snapshot(data) == before


@pytest.mark.parametrize("width, factor", [(2, 1.3), (2, 2), (3, 0.7)])
def test_snapping_keeps_a_thin_rim_whose_value_lies_between_its_neighbours(data, width, factor):
    trimap = with_rim(width)
    masks_only(data, resized(trimap, factor, Image.Resampling.BILINEAR))
    masklint.fix(data, classes="0,128,255")
    fixed = load(data / "masks/0.png")
    assert set(np.unique(fixed)) == {0, 128, 255}
    assert (fixed == 128).sum() == pytest.approx((trimap == 128).sum() * factor**2, rel=0.15)


def test_snapping_keeps_a_thin_line_the_bit_depth_and_the_ignore_value(data):
    clean = changed(shapes(0, [1, 2]) * np.uint16(1000), np.s_[:9], 65535)
    masklint.fix(
        masks_only(data, clean, changed(clean, (90, 5), 777)),
        classes="0,1000,2000",
        ignore_value=65535,
    )
    assert np.array_equal(load(data / "masks/1.png"), clean)
    lined = changed(shapes(0, [128, 255]), np.s_[90, 5:60], 255)
    masklint.fix(write_files(data, {"other/masks/0.jpg": lined}) / "other")
    assert np.array_equal(load(data / "other/masks/0.png"), lined)


def test_a_possible_rare_class_stays_unless_the_classes_are_declared(data):
    clean = shapes(0, [128, 255])
    masks_only(data, clean, clean, clean, changed(clean, np.s_[88:91, 5:8], 60))
    assert "60 may be a class" in masklint.fix(data).refused[0].reason
    masklint.fix(data, classes=[0, 128, 255])
    assert np.array_equal(load(data / "masks/3.png"), clean)


def test_a_palette_survives_snapping(data):
    palette, clean = [0, 0, 0, 9, 0, 0, 0, 9, 0] + [7] * 759, shapes(0, [1, 2])
    masks_only(
        data, saved(clean, palette=palette), saved(changed(clean, (90, 5), 99), palette=palette)
    )
    masklint.fix(data, classes="0,1,2")
    with Image.open(data / "masks/1.png") as image:
        assert (image.getpalette(), np.array_equal(image, clean)) == (palette, True)


@pytest.mark.parametrize("options", [{"map": "0:0,128:1,255:2"}, {"to_ids": True}])
def test_renumbering_is_the_same_for_every_file(data, options):
    masks_only(data, shapes(0, [128, 255]), shapes(1), through_jpeg(shapes(2, [128, 255])))
    masklint.fix(data, **options)
    assert [np.unique(load(data / f"masks/{n}.png")).tolist() for n in range(3)] == [
        [0, 1, 2],
        [0, 2],
        [0, 1, 2],
    ]
    assert not masklint.fix(data, **options).fixed


def test_a_swap_is_not_swapped_back(data):
    masks_only(data, shapes(0, [1, 2]))
    for _ in range(2):
        masklint.fix(data, map={1: 2, 2: 1})
        assert np.array_equal(load(data / "masks/0.png"), shapes(0, [2, 1]))


def test_renumbering_is_all_or_nothing(data):
    before = snapshot(masks_only(data, shapes(0, [128, 255]), b"broken"))
    assert "not renumbered" in masklint.fix(data, to_ids=True).notes[0]
    with pytest.raises(masklint.MasklintError, match="whole set"):
        masklint.fix(data / "masks/0.png", to_ids=True)
    assert snapshot(data) == before


def test_a_map_finds_colours_that_jpeg_has_shifted(data):
    table = np.uint8([[0, 0, 0], [201, 30, 30], [30, 181, 60]])
    masks_only(data, table[shapes(0, [1, 2], 200)], extension="jpg")
    masklint.fix(data, map="#000000:0,#c91e1e:1,#1eb53c:2")
    assert (load(data / "masks/0.png") == shapes(0, [1, 2], 200)).mean() > 0.99


def test_a_map_with_a_mistyped_value_is_refused(data):
    with pytest.raises(masklint.MasklintError, match="becomes of 128"):
        masklint.fix(masks_only(data, shapes(0, [128, 255])), map="0:0,127:1,255:2")


def test_soft_masks_are_thresholded_only_on_request(data):
    ramp = (255 - 4 * np.hypot(*np.ogrid[-64:64, -64:64])).clip(0, 255).astype(np.uint8)
    assert not masklint.fix(masks_only(data, ramp)).fixed
    masklint.fix(data, kind="binary")
    assert np.array_equal(load(data / "masks/0.png"), ramp >= 128)


def test_an_undeclared_class_is_not_merged_into_the_foreground(data):
    masks_only(data, shapes(0, [1, 2]))
    assert "no declared class" in masklint.fix(data, classes=[0, 1]).refused[0].reason


def test_a_map_that_was_refused_is_tried_again(data):
    write_files(data, {"masks/0.jpg": shapes(0, [128, 255]), "masks/0.png": shapes(0, [128, 255])})
    assert not masklint.fix(data, map="128:1,255:2").fixed
    (data / "masks/0.png").unlink()
    assert masklint.fix(data, map="128:1,255:2").fixed


def test_guesses_need_to_be_asked_for(data):
    write_files(
        data,
        sound(8, [1])
        | {"masks/0.png": 1 - TRUTH, "masks/1.png": TRUTH[::2, ::2], "masks/2.png": TRUTH[::2]},
    )
    assert not masklint.fix(data).fixed
    result = masklint.fix(data, unsafe_fixes=True)
    assert ([one.path for one in result.fixed], [one.path for one in result.refused]) == (
        ["masks/1.png"],
        ["masks/2.png"],
    )


def test_a_guessed_set_is_not_written(data):
    before = snapshot(write_files(data, {f"stuff/{n}.png": shapes(n) for n in range(3)}))
    assert "masklint fix --masks stuff" in masklint.fix(data).refused[0].reason
    assert snapshot(data) == before
    assert len(masklint.fix(data, masks="stuff").fixed) == 3


def test_images_and_predictions_are_never_written(data):
    others = {
        f"{folder}/{n}.png": shapes(n)
        for folder in ("images", "predictions", "unet")
        for n in range(3)
    }
    before = snapshot(write_files(data, others | {f"masks/{n}.png": shapes(n) for n in range(3)}))
    masklint.fix(data)
    masklint.fix(data / "images")
    assert {name for name, content in snapshot(data).items() if content != before[name]} == {
        f"masks/{n}.png" for n in range(3)
    }


def test_a_dry_run_writes_nothing(data, cli):
    before = snapshot(write_files(data, sound(extension="jpg")))
    outcome = cli("fix", "--dry-run")
    assert all(
        text in outcome.out
        for text in ("0.jpg -> 0.png", "--encoding 0/255", "--keep-names", "look black")
    )
    assert (outcome.status, snapshot(data), (data / ".masklint").exists()) == (0, before, False)


def test_output_is_a_complete_tree(data):
    before = snapshot(write_files(data, sound(extension="jpg") | {"train.txt": b"masks/0.jpg\n"}))
    masklint.fix(data / "masks", output=data.parent / "clean")
    after = snapshot(data.parent / "clean")
    assert sorted(after) == sorted(
        name.replace(".jpg", ".png") if "masks" in name else name for name in before
    )
    assert (after["train.txt"], snapshot(data)) == (b"masks/0.png\n", before)
    masklint.fix(data, output=data.parent / "bright", encoding="0/255")
    assert not masklint.fix(data.parent / "bright").fixed
    with pytest.raises(masklint.MasklintError, match="not empty"):
        masklint.fix(data, output=data.parent / "clean")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("train.txt", "images/0.jpg masks/0.{}\r\nimages/1.jpg ./masks/1.{}"),
        (
            "lists/a.csv",
            '\ufeffimage,mask\n"images\\0.jpg","masks\\0.{}"\n../images/1.jpg,../masks/1.{}\n',
        ),
        (
            "index.json",
            '[{"image": "images\\/0.jpg", "mask": "masks\\/0.{}"}, "/masks/1.{}", "other/77.jpg"]',
        ),
    ],
)
def test_lists_follow_renames_and_are_undone(data, name, text):
    before = snapshot(
        write_files(data, sound(extension="jpg") | {name: text.replace("{}", "jpg").encode()})
    )
    assert masklint.fix(data).lists == [name]
    assert (data / name).read_bytes() == text.replace("{}", "png").encode()
    masklint.undo(data)
    assert snapshot(data) == before


def test_a_doubtful_mention_is_named_and_left(data):
    result = masklint.fix(write_files(data, sound(extension="jpg") | {"train.txt": b"0.jpg\n"}))
    assert "train.txt" in result.notes[0]
    assert (data / "train.txt").read_bytes() == b"0.jpg\n"
