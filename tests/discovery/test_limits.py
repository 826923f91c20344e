"""Discovery's thresholds, each with a case on either side."""

import pytest

import masklint
from masklint.discovery.file_groups import case_names, divide
from masklint.discovery.name_matching import Pool
from masklint.discovery.surroundings import Surroundings
from masklint.discovery.vocabulary import is_everyday_phrase, is_random, words
from masklint.storage.local import Listing
from masklint.testing import write_files
from tests.discovery.test_discovery import pairs_in
from tests.discovery.test_evidence import sets_in
from tests.drawing import faults, photo, resized, shapes, sound

LETTERS = "abcdefghijklmnopqrstuvwxyz"


@pytest.mark.parametrize(("token", "is_hash"), [("a1b2c3d", False), ("a1b2c3d4", True)])
def test_a_hash_has_eight_characters(token, is_hash):
    assert is_random(token) == is_hash


@pytest.mark.parametrize(
    ("name", "everyday"), [("gt_flow", False), ("xy_flow", False), ("mud_flow", True)]
)
def test_initials_name_no_subject(name, everyday):
    assert is_everyday_phrase(words(name)) == everyday


@pytest.mark.parametrize(("stem", "found"), [("oak_x_y_z", [0]), ("oak_w_x_y_z", [])])
def test_a_name_may_lose_three_words(stem, found):
    assert Pool(["oak", "elm"]).match([stem]) == [found]


@pytest.mark.parametrize(("stem", "found"), [("123_mask", [0]), ("12_mask", [])])
def test_three_digits_name_a_sample(stem, found):
    assert Pool([stem.replace("mask", "left_upper_view")]).match([stem]) == [found]


@pytest.mark.parametrize(("plain", "groups"), [(9, 2), (10, 1)])
def test_an_unknown_suffix_needs_a_tenth_of_the_files(plain, groups):
    assert len(divide("/d", ["0_kontur.png", *(f"{n}.png" for n in range(plain))])) == groups


@pytest.mark.parametrize(("scans", "told_apart"), [(2, True), (3, False)])
def test_three_numbered_names_are_frames(scans, told_apart):
    names = ["tumour.nii", *(f"t{n}.nii" for n in range(scans))]
    assert ("t0.nii" in case_names({"/d/p1": names, "/d/p2": names})["/d/p1"]) == told_apart


@pytest.mark.parametrize(("bands", "paired"), [(16, 1), (17, 0)])
def test_a_case_has_at_most_sixteen_images(data, bands, paired):
    files = {f"band_{letter}.jpg": photo() for letter in LETTERS[:bands]}
    assert sets_in(write_files(data, files | {"mask.png": shapes()})) == [(1, paired)]


@pytest.mark.parametrize(("below", "named"), [("a/b/c", True), ("a/b/c/d", False)])
def test_masks_names_three_levels_below_it(below, named):
    assert Surroundings("/d", Listing()).is_named_for_masks(f"/d/masks/{below}") == named


@pytest.mark.parametrize(("below", "paired"), [("a/b/c", 3), ("a/b/c/d", 0)])
def test_the_climb_for_images_ends_three_levels_up(data, below, paired):
    for n in range(3):
        write_files(data, {f"images/{below}/{n}.jpg": photo(), f"masks/{below}/{n}.png": shapes(n)})
    assert sets_in(data / "masks" / below) == [(3, paired)]


@pytest.mark.parametrize(
    ("name", "paired"), [("left_lung_masks", 3), ("my_left_upper_lung_masks", 0)]
)
def test_a_long_name_is_a_project_s(data, name, paired):
    for n in range(3):
        write_files(data, {f"images/a/{n}.jpg": photo(), f"{name}/a/{n}.png": shapes(n)})
    assert sets_in(data / name / "a") == [(3, paired)]


@pytest.mark.parametrize(("others", "paired"), [(11, 3), (12, 0)])
def test_a_crowded_folder_is_not_searched_for_images(data, others, paired):
    write_files(data, {f"{letter * 3}/notes.txt": b"" for letter in LETTERS[:others]})
    for n in range(3):
        write_files(data, {f"bilder/{n}.jpg": photo(), f"masks/{n}.png": shapes(n)})
    assert sets_in(data / "masks") == [(3, paired)]


@pytest.mark.parametrize(
    ("labelled", "unlabelled", "errors"), [(1, 15, 15), (1, 16, 0), (6, 18, 18), (5, 16, 0)]
)
def test_a_sparsely_labelled_folder_lacks_no_masks(data, labelled, unlabelled, errors):
    write_files(data, sound(labelled) | {f"images/x{n}.jpg": photo() for n in range(unlabelled)})
    assert len(faults(data, select="missing-mask")) == errors


@pytest.mark.parametrize(("labelled", "errors"), [(4, 2), (3, 0)])
def test_a_minor_set_may_leave_images_to_another(data, labelled, errors):
    write_files(data, sound(6) | {f"lesion_gt/{n}.png": shapes(n) for n in range(labelled)})
    assert len(faults(data, select="missing-mask")) == errors


@pytest.mark.parametrize(("images", "sets"), [(10, 2), (11, 1)])
def test_a_second_kind_of_mask_needs_a_fifth_of_the_images(data, images, sets):
    write_files(data, sound(images) | {f"masks/{n}_mask_extra.png": shapes(n) for n in range(2)})
    assert pairs_in(data)[0] == sets


@pytest.mark.parametrize(("below", "found"), [("a/b", True), ("a/b/c/d", False)])
def test_a_case_that_lost_its_image_is_known_two_levels_down(data, below, found):
    for n in range(3):
        files = {f"case_{n}/{below}/image.png": photo(), f"case_{n}/{below}/mask.png": shapes(n)}
        write_files(data, files)
    (data / f"case_1/{below}/image.png").unlink()
    assert bool(faults(data, select="missing-image")) == found


@pytest.mark.parametrize(("below", "names"), [("a/b/c", 2), ("a/b/c/d", 0)])
def test_a_class_table_counts_three_levels_above(data, below, names):
    write_files(
        data, sound(values=[1], prefix=f"{below}/") | {"class_names.txt": b"background\nfox"}
    )
    assert len(masklint.check(data / below).sets[0].names) == names


@pytest.mark.parametrize(("enlarged", "sets"), [(2, 2), (4, 1)])
def test_soft_unnamed_files_beside_masks_are_predictions(data, enlarged, sets):
    soft = {f"second/{n}.png": resized(shapes(n, side=96 // enlarged), enlarged) for n in range(3)}
    assert len(sets_in(write_files(data, sound() | soft))) == sets
