"""Named cases for every built-in rule. The harness also proves that each fix converges."""

import nibabel
import numpy as np
import pytest
from PIL import Image

import masklint
from masklint.engine.registry import available_rules
from masklint.testing import Case, assert_case, draw, write_files
from tests.drawing import (
    VIRIDIS,
    cells,
    changed,
    faults,
    photo,
    resized,
    rgb,
    saved,
    shapes,
    sound,
    through_jpeg,
)

BLOB = draw("...... .##... .###.. ..##.. ......")
CLASSES = draw("...... .##++. .##++. ......")
ONE = BLOB // 255
COLOUR = draw(".... .rg. ....", values={".": (0, 0, 0), "r": (255, 0, 0), "g": (0, 255, 0)})
PHOTO, MASK = photo(shapes()), shapes()
A, B = "masks/a.png", "masks/b.png"


def oriented(pixels, tag):
    exif = Image.Exif()
    exif[0x0112] = tag
    return saved(pixels, "JPEG", exif=exif)


def volume(affine):
    return lambda path: nibabel.save(nibabel.Nifti1Image(np.dstack([ONE] * 5), affine), path)


def among(mask, number=10):
    return sound(number) | {"masks/0.png": mask}


def side_by_side(*names):
    return {f"{n}.jpg": PHOTO for n in names} | {f"{n}_mask.png": MASK for n in names}


def stamped(number):
    files = sound(12)
    for index in range(number):
        files[f"masks/{index}.png"][88:92, 4:9] = 255
    return files


def two_splits(copy):
    return (
        sound(prefix="train/")
        | sound(prefix="val/")
        | {"train/images/0.jpg": PHOTO, "val/images/1.jpg": copy}
    )


SPECKLED = changed(MASK, np.s_[90, 10:90:10], 255)


def tables(*texts):
    files = {}
    for index, text in enumerate(texts):
        own = {"img.png": photo(), "label.png": shapes(index, [1]), "label_names.txt": text}
        files |= {f"masks/{index}_json/{name}": content for name, content in own.items()}
    return files


def three(make):
    return {f"masks/{index}.png": make(index) for index in range(3)}


SET = ("masks",)
LAYERS = np.dstack([MASK > 0, shapes(0, [0, 1]) > 0]).astype(np.uint8)
CASES = {
    "blended-ids": [
        Case("nearest", {A: resized(shapes(0, [1, 2]), method=Image.Resampling.NEAREST)}),
        Case("bilinear", {A: resized(shapes(0, [1, 2]))}, SET, "in-between ids (1)"),
    ],
    "colour-map": [
        Case("other colours", {A: COLOUR}),
        Case("one end only", {A: VIRIDIS[[0, 3]][MASK // 255]}),
        Case("viridis", {A: VIRIDIS[[0, 6]][MASK // 255]}, SET, "viridis"),
    ],
    "conflicting-tables": [
        Case("one lists more", tables(b"_background_\ncat", b"_background_\ncat\ndog")),
        Case("numbered afresh", tables(b"_background_\ncat", b"_background_\ndog"), SET, "'dog'"),
    ],
    "extra-axis": [
        Case("beside a colour image", {"masks/a.npy": LAYERS, "images/a.png": PHOTO}),
        Case(
            "beside a grey image",
            {"masks/a.npy": LAYERS, "images/a.png": PHOTO[..., 0]},
            ("masks/a.npy",),
            "2 layers",
            {"masks/a.npy": shapes(0, [1, 2])},
        ),
    ],
    "fractional-ids": [
        Case("whole floats", {"masks/a.npy": shapes(0, [1, 2]) * 1.0}),
        Case("nearly whole", {"masks/a.npy": shapes(0, [1, 2]) * 0.996}, ("masks/a.npy",), "0.996"),
    ],
    "greyed-palette": [
        Case("levels", {A: shapes(0, [128])}),
        Case("by Pillow", {A: shapes(0, [38, 75])}, SET, "38:1,75:2"),
        Case("by OpenCV", {A: shapes(0, [14, 52, 89])}, SET, "14:4,52:5,89:6"),
    ],
    "inverted-set": [
        Case("white objects", three(shapes)),
        Case("a border of both", three(lambda i: changed(255 - shapes(i), np.s_[:, :8], 0))),
        Case("scribbles", three(lambda i: changed(shapes(i, [1, 2]), np.arange(96) % 9 > 0, 255))),
        Case("levels on white", three(lambda i: 255 - shapes(i, [127, 255])), SET, "0:1,128:2"),
        Case("black objects", three(lambda i: 255 - shapes(i)), SET, "255:0,0:1"),
    ],
    "merged-instances": [
        Case("16 bits", {A: cells(300)}),
        Case("just fits", {A: cells(255).astype(np.uint8)}),
        Case("clipped", {A: cells(300).clip(0, 255).astype(np.uint8)}, (A,), "46 separate"),
        Case("wrapped", {A: cells(300).astype(np.uint8)}, (A,), "wrapped"),
        Case("clipped, with gaps", {A: (cells(200) * 2).clip(0, 255).astype(np.uint8)}, (A,)),
        Case("binary, undeclared", {A: cells(9).clip(0, 1)}),
        Case("binary", {A: cells(9).clip(0, 1)}, (A,), "9 separate", options={"kind": "instances"}),
        Case("one object in pieces", {A: cells(3).clip(0, 1)}, options={"kind": "instances"}),
    ],
    "single-value": [
        Case("one tile of a class", {A: MASK * 0 + 2, B: shapes(0, [1, 2])}),
        Case("all empty", {A: MASK * 0, B: MASK * 0}),
        Case("a label per image", three(lambda i: MASK * 0 + i), SET, "0, 1, 2"),
    ],
    "stretched-levels": [
        Case("one scale", {A: shapes(0, [85, 255]), B: shapes(0, [85, 170, 255])}),
        Case("halves and quarters", {A: shapes(0, [128, 255]), B: shapes(0, [64, 191, 255])}),
        Case("not all to the top", {A: shapes(0, [128]), B: shapes(0, [85, 170, 255])}),
        Case("halves and thirds", {A: shapes(0, [128, 255]), B: shapes(0, [85, 170, 255])}, SET),
    ],
    "unused-class": [
        Case("all occur", {A: shapes(0, [1]), B: shapes(0, [2])}, options={"classes": "0-2"}),
        Case("no background", {A: shapes(0, [1]) + 1}, options={"classes": "0-2"}),
        Case("a table", {A: shapes(0, [1]), "class_names.txt": b"bg\ncat\ndog"}, SET, "2 (dog)"),
    ],
    "jpeg-artefacts": [
        Case("png", {A: BLOB}),
        Case("jpeg", {"masks/a.jpg": MASK}, ("masks/a.jpg",), "noisy pixels", {A: MASK // 255}),
        Case("jpeg named png", {A: saved(MASK, "JPEG")}, (A,), fixed={A: MASK // 255}),
        Case("lossy webp", {"masks/a.webp": MASK}, ("masks/a.webp",)),
        Case("lossless webp", {"masks/a.webp": saved(MASK, "WEBP", lossless=True)}),
        *(
            Case(f"png of quality {q}", {A: through_jpeg(MASK, q)}, (A,), "inside a PNG")
            for q in (50, 75, 95, 100)
        ),
        Case(
            "resized levels", {A: resized(shapes(0, [85, 170, 255]), 2, Image.Resampling.BICUBIC)}
        ),
        Case(
            "colours",
            {A: through_jpeg(resized(COLOUR, 6, Image.Resampling.NEAREST)[3:, 5:].copy())},
            (A,),
        ),
        Case("cropped after jpeg", {A: through_jpeg(MASK)[3:, 5:]}, (A,)),
        *(
            Case(m.name, {A: resized(MASK, 2, m)})
            for m in (Image.Resampling.BICUBIC, Image.Resampling.LANCZOS)
        ),
    ],
    "non-binary": [
        Case("clean", {A: BLOB}),
        Case("a stray 1", {A: changed(BLOB, (1, 1), 1), B: BLOB}, (A,), "stray-pixels"),
        Case("left to jpeg-artefacts", {"masks/a.jpg": MASK}),
        Case(
            "a stray pixel",
            {A: changed(BLOB, (1, 1), 77), B: BLOB},
            (A,),
            "stray-pixels",
            {A: ONE},
            {"kind": "binary"},
        ),
        *(
            Case(
                f"{method.name} by {factor}",
                {A: resized(MASK, factor, method)},
                (A,),
                "interpolation",
            )
            for method in (
                Image.Resampling.BILINEAR,
                Image.Resampling.BICUBIC,
                Image.Resampling.LANCZOS,
            )
            for factor in (0.6, 1.3, 2, 3)
        ),
    ],
    "stray-values": [
        Case("clean", {A: CLASSES}),
        Case(
            "a stray pixel",
            {A: changed(CLASSES, (1, 1), 200), B: CLASSES},
            (A,),
            "200",
            {A: CLASSES},
            {"classes": "0,128,255"},
        ),
        Case(
            "a stray colour",
            {A: changed(COLOUR, (12, 12), (250, 9, 9))},
            (A,),
            "#fa0909",
            {A: COLOUR},
            {"classes": "#000000,#ff0000,#00ff00"},
        ),
        Case("resized", {A: resized(shapes(0, [128, 255]))}, (A,), "along edges"),
        Case(
            "blends that are classes elsewhere",
            {A: resized(shapes(0, [9])), B: draw("012345 6789..")},
            (A,),
        ),
    ],
    "unknown-class": [
        Case("declared", {A: draw(".12#")}, options={"classes": "0-2", "ignore_value": 255}),
        Case(
            "undeclared", {A: draw(".12 .17")}, (A,), "the value 7", options={"classes": [0, 1, 2]}
        ),
        Case(
            "undeclared ignore",
            {A: draw(".12#")},
            (A,),
            "--ignore-value",
            options={"classes": "0,1,2"},
        ),
        Case("colour", {A: COLOUR}, (A,), "#00ff00", options={"classes": "#000000,#ff0000"}),
    ],
    "class-table-mismatch": [
        Case("fits", {A: draw(".12"), "class_names.txt": b"a\nb\nc"}),
        Case("0/255 for 0/1", {A: BLOB, "class_names.txt": b"a\nb"}, ("masks",), "255"),
    ],
    "empty-mask": [
        Case("0/1 is not empty", {A: ONE}),
        Case("empty", {A: BLOB * 0, B: BLOB}, (A,)),
        Case("all ignored", {A: draw("## ##"), B: draw("12 #.")}, (A,)),
        Case("the whole set", {A: BLOB * 0}, (A,), "no mask of the set"),
    ],
    "size-mismatch": [
        Case("equal", {A: MASK, "images/a.jpg": PHOTO}),
        Case("swapped", {A: MASK[:60], "images/a.jpg": PHOTO[:, :60]}, (A,), "swapped"),
        Case("off by one", {A: MASK[1:], "images/a.jpg": PHOTO}, (A,), "off by 1 pixel"),
        Case(
            "scaled",
            {A: BLOB[::2, ::2], "images/a.jpg": photo(BLOB)},
            (A,),
            "scaled by 0.5",
            {A: ONE},
        ),
        Case("channels first", {"masks/a.npy": MASK, "images/a.npy": PHOTO.transpose(2, 0, 1)}),
    ],
    "channel-count": [
        Case("colours are right in RGB", {A: COLOUR}),
        Case("equal", {A: rgb(BLOB)}, (A,), "3 equal", {A: ONE}),
        Case("equal classes", {A: rgb(CLASSES)}, (A,), fixed={A: CLASSES}),
        Case("in alpha", {A: np.dstack([rgb(BLOB * 0), BLOB])}, (A,), "in the alpha", {A: ONE}),
        Case(
            "needless alpha",
            {A: np.dstack([COLOUR, np.full(COLOUR.shape[:2], 255, np.uint8)])},
            (A,),
            fixed={A: COLOUR},
        ),
    ],
    "mixed-encoding": [
        Case("1-bit and empty fit any", {A: BLOB, B: BLOB > 0, "masks/c.png": BLOB * 0}),
        Case("the minority", {A: ONE, B: BLOB, "masks/c.png": BLOB}, (A,), fixed={A: ONE, B: ONE}),
    ],
    "missing-mask": [
        Case("paired", sound()),
        Case(
            "misspelt",
            sound() | {"images/cat.jpg": PHOTO, "masks/cta.png": MASK},
            ("images/cat.jpg",),
            "cta.png",
        ),
    ],
    "missing-image": [Case("no images at all", {A: BLOB}), Case("one", sound() | {A: BLOB}, (A,))],
    "ambiguous-pair": [
        Case("paired", sound()),
        Case("two masks", sound() | {"masks/0.bmp": MASK}, ("masks/0.bmp", "masks/0.png")),
        Case(
            "two images", sound() | {"images/0.png": PHOTO}, ("masks/0.png",), "could be its image"
        ),
        Case("case", sound() | {"images/A.jpg": PHOTO, A: MASK}, (A,), "by case"),
    ],
    "unreadable-file": [
        Case("mask", sound() | {"masks/0.png": saved(MASK)[:90]}, ("masks/0.png",), "truncated"),
        Case("image", sound() | {"images/0.jpg": b""}, ("images/0.jpg",), "empty"),
        Case("image, header only", sound() | {"images/0.jpg": saved(PHOTO, "JPEG")[:900]}),
        Case(
            "image, deep",
            sound() | {"images/0.jpg": saved(PHOTO, "JPEG")[:900]},
            ("images/0.jpg",),
            options={"deep": True},
        ),
        Case("too large", {A: BLOB}, (A,), "--max-pixels", options={"max_pixels": 100}),
    ],
    "not-a-mask": [
        Case("noisy", among(through_jpeg(MASK, 20))),
        Case(
            "fine and resized",
            among(
                resized(
                    np.tile(np.eye(12, dtype=np.uint8) * 255, (9, 9)), 1.2, Image.Resampling.LANCZOS
                )
            ),
        ),
        Case("photo", among(PHOTO), ("masks/0.png",)),
        Case("grey photo", among(PHOTO[..., 0]), ("masks/0.png",)),
    ],
    "non-finite": [
        Case("float", {"masks/a.npy": ONE.astype(float)}),
        Case(
            "nan",
            {"masks/a.npy": changed(ONE.astype(float), 0, np.nan)},
            ("masks/a.npy",),
            "48 pixels",
        ),
    ],
    "exif-orientation": [
        Case("upright", {A: MASK, "images/a.jpg": oriented(PHOTO, 1)}),
        *(
            Case(f"tag {tag}", {A: MASK, "images/a.jpg": oriented(PHOTO, tag)}, (A,))
            for tag in (2, 3, 6)
        ),
    ],
    "geometry-mismatch": [
        Case(
            says or "equal",
            {"images/a.nii": volume(np.eye(4)), "masks/a.nii": volume(affine)},
            ("masks/a.nii",) * bool(says),
            says,
        )
        for says, affine in (
            ("", np.eye(4) + 1e-7 * np.eye(4, k=1)),
            ("spacing", np.diag([1, 1, 2, 1])),
            ("directions", np.diag([-1, 1, 1, 1])),
            ("origin", np.eye(4) + 5 * np.eye(4, k=3)),
        )
    ],
    "split-leakage": [
        Case("distinct", two_splits(photo()), options={"deep": True}),
        Case("same bytes", two_splits(PHOTO), ("val/images/1.jpg",), "train/images/0.jpg"),
        Case("a copy needs --deep", two_splits(resized(PHOTO, 2))),
        Case(
            "resized", two_splits(resized(PHOTO, 2)), ("val/images/1.jpg",), options={"deep": True}
        ),
        Case(
            "an unlabelled split",
            two_splits(photo()) | {"test/images/9.jpg": PHOTO},
            ("test/images/9.jpg",),
        ),
    ],
    "duplicate-image": [
        Case(
            "twice",
            sound() | {"images/0.jpg": PHOTO, "images/1.jpg": PHOTO, "masks/1.png": MASK},
            ("images/1.jpg",),
        ),
        Case(
            "blank tiles",
            sound() | {f"{k}/{n}.png": MASK * 0 for k in ("images", "masks") for n in "ab"},
        ),
    ],
    "conflicting-masks": [
        Case(
            "other masks",
            sound() | {"images/0.jpg": PHOTO, "images/1.jpg": PHOTO},
            ("masks/1.png",),
        ),
        Case(
            "another encoding",
            sound() | {"images/0.jpg": PHOTO, "images/1.jpg": PHOTO, "masks/1.png": MASK > 0},
        ),
    ],
    "damaged-png": [
        Case("sound", {A: ONE}),
        Case("no end", {A: saved(ONE)[:-12]}, (A,), "end is missing", {A: ONE}),
    ],
    "reader-dependent": [
        Case("8 bits", {"masks/a.pgm": ONE}),
        Case("a low maximum", {"masks/a.pgm": b"P5 48 40 1\n" + ONE.tobytes()}, ("masks/a.pgm",)),
    ],
    "framework-mismatch": [
        Case("0/1 for mmseg", {A: ONE}, options={"profile": "mmseg"}),
        Case(
            "0/255 for mmseg",
            {A: BLOB},
            ("masks",),
            "255 is mmseg's ignore value",
            {A: ONE},
            {"profile": "mmseg"},
        ),
        Case(
            "0/1 for ToTensor",
            {A: ONE},
            ("masks",),
            fixed={A: BLOB},
            options={"profile": "to-tensor"},
        ),
        Case(
            "ids for ToTensor",
            {A: draw(".12")},
            ("masks",),
            "fractions",
            options={"profile": "to-tensor"},
        ),
        Case(
            "levels for smp",
            {A: CLASSES},
            ("masks",),
            fixed={A: CLASSES // 127},
            options={"profile": "smp"},
        ),
        Case(
            "colours",
            {A: COLOUR},
            ("masks",),
            fixed={A: draw(".... .21. ....")},
            options={"profile": "ultralytics"},
        ),
        Case(
            "gaps for nnU-Net",
            {A: draw(".14#")},
            ("masks",),
            "consecutive",
            {A: draw(".123")},
            {"profile": "nnunet"},
        ),
        Case(
            "a palette",
            {A: saved(draw(".12"), palette=[0, 0, 0, 9, 0, 0, 0, 9, 0])},
            ("masks",),
            "palette",
            options={"profile": "nnunet"},
        ),
    ],
    "inverted-mask": [
        Case("a white set", {f"masks/{n}.png": 255 - shapes(n) for n in range(8)}),
        Case("one", among(255 - MASK), ("masks/0.png",), fixed={"masks/0.png": MASK // 255}),
    ],
    "full-mask": [
        Case("one", among(MASK * 0 + 255), ("masks/0.png",)),
        Case("usual", {f"masks/{n}.png": changed(MASK * 0 + 255, np.s_[:n], 0) for n in range(5)}),
    ],
    "area-outlier": [
        Case("usual", sound(10)),
        Case("a click", among(changed(MASK * 0, np.s_[4:7, 4:7], 255)), ("masks/0.png",)),
    ],
    "specks": [
        Case("usual", {f"masks/{n}.png": SPECKLED for n in range(5)}),
        Case(
            "islands",
            among(SPECKLED),
            ("masks/0.png",),
            "8 tiny islands",
            {"masks/0.png": MASK // 255},
        ),
        Case(
            "holes",
            among(changed(MASK, np.s_[28, 22:38:3], 0)),
            ("masks/0.png",),
            fixed={"masks/0.png": MASK // 255},
        ),
    ],
    "recurring-mark": [
        Case("rare", stamped(2)),
        Case("most", stamped(9), ("masks",), "9 masks of 12"),
        Case("a still scene", {f"masks/{n}.png": stamped(1)["masks/0.png"] for n in range(9)}),
    ],
    "misaligned-mask": [
        Case("aligned", sound(6)),
        Case("flipped", among(MASK[::-1], 6), ("masks/0.png",), "vertical flip"),
        Case("mirrored", among(MASK[:, ::-1], 6), ("masks/0.png",), "horizontal flip"),
        Case("turned", among(np.rot90(MASK), 6), ("masks/0.png",), "right turn"),
        Case("shifted", among(np.roll(MASK, 10, axis=1), 6), ("masks/0.png",), "10 px left"),
    ],
    "multiple-masks": [
        Case("one extra", sound() | {"masks/0_mask_1.png": MASK}, ("masks/0_mask_1.png",)),
        Case("the norm", {"images/a.jpg": PHOTO, "masks/a_1.png": MASK, "masks/a_2.png": MASK}),
    ],
    "missing-class": [
        Case("in both", {"masks/train/a.png": draw(".12"), "masks/val/b.png": draw("21.")}),
        Case(
            "in one",
            {"masks/train/a.png": draw(".12"), "masks/val/b.png": draw(".1.")},
            ("masks",),
            "lacks class 2",
        ),
    ],
    "palette-mismatch": [
        Case("one palette", {"masks/a.gif": BLOB, "masks/b.gif": BLOB}),
        Case(
            "a class per palette",
            {"masks/a.gif": BLOB, "masks/b.gif": BLOB // 2},
            ("masks",),
            "id 1",
        ),
    ],
    "wrong-extension": [
        Case("upper case", {"masks/a.PNG": BLOB}),
        Case("png named bmp", {"masks/a.bmp": saved(BLOB)}, ("masks/a.bmp",), "PNG"),
    ],
    "dead-entry": [
        Case("alive", sound() | {"ImageSets/train.txt": b"0\n1\n2"}),
        Case(
            "dead", sound() | {"ImageSets/train.txt": b"0\n1\n2\n7"}, ("ImageSets/train.txt",), "7"
        ),
    ],
    "nothing-paired": [
        Case("paired", sound()),
        Case("masks alone", {A: BLOB, B: BLOB}),
        Case("other names", {A: MASK, "images/7.jpg": PHOTO}, ("masks",), "--pairs"),
    ],
    "unchecked-masks": [
        Case("scans", sound() | {"images/7.dcm": b""}),
        Case("among the masks", sound() | {"masks/7.mha": b""}, ("masks/7.mha",), ".mha"),
    ],
    "sort-order": [
        Case("padded", side_by_side("01", "10")),
        Case("a prefix", side_by_side("1", "10"), ("10_mask.png",), "would get 1.jpg"),
    ],
}
RULES = available_rules()


@pytest.mark.parametrize(
    ("name", "case"), [(name, case) for name in CASES for case in CASES[name]], ids=str
)
def test_case(name, case, data):
    assert_case(RULES[name], case, data)


@pytest.mark.parametrize("name", RULES)
def test_every_rule_has_cases_and_a_page(name):
    if name != "unchecked-change":  # it needs a repository, so its cases are with the hook's
        assert any(case.fails for case in CASES[name])
        assert not all(case.fails for case in CASES[name])
    for heading in ("What it finds", "Why it matters", "How to fix it"):
        assert f"## {heading}\n" in RULES[name].page()


def test_the_harness_can_fail(data):
    with pytest.raises(AssertionError, match="reported"):
        assert_case(RULES["empty-mask"], Case("wrong", {A: BLOB}, (A,)), data)


def test_one_cause_gives_one_finding(data):
    write_files(data, sound() | {"masks/0.png": saved(MASK, "JPEG"), "masks/9.png": b""})
    assert faults(data) == [("jpeg-artefacts", "0.png"), ("unreadable-file", "9.png")]
    assert ("non-binary", "0.png") in faults(data, ignore="jpeg-artefacts")


def test_a_conflict_is_not_also_a_duplicate(data):
    write_files(data, sound() | {"images/0.jpg": PHOTO, "images/1.jpg": PHOTO})
    assert faults(data) == [("conflicting-masks", "1.png")]


def test_an_empty_set_is_an_error(data):
    assert not masklint.check(write_files(data, {A: BLOB * 0, B: BLOB * 0})).ok
