"""`fix` and `undo` touch what was named, and all that has to change with it."""

import os
import shutil
from dataclasses import dataclass

import numpy as np
import pytest

import masklint
from masklint.rules import Edit, Problem, Rule
from masklint.testing import write_files
from tests.drawing import PROJECT, changed, load, masks_only, photo, rgb, shapes, snapshot, sound


def test_a_refusal_by_the_verifier_keeps_the_whole_set_in_its_encoding(data, cli):
    write_files(
        data, sound(extension="jpg") | {"masks/2.jpg": changed(shapes(), np.s_[80:90, 5:30], 3)}
    )
    outcome = cli("fix")
    assert (outcome.status, "masks stays 0/255" in outcome.out) == (1, True)
    assert sorted(os.listdir(data / "masks")) == ["0.png", "1.png", "2.jpg"]
    assert np.array_equal(load(data / "masks/0.png"), shapes(0))
    assert cli("fix", "--kind", "binary").status == 0
    assert [load(path).max() for path in (data / "masks").iterdir()] == [1, 1, 1]


def test_so_does_it_in_a_new_tree(data):
    masks_only(data, rgb(shapes()), changed(shapes(), (90, 5), 128))
    masklint.fix(data, output=(output := data.parent / "clean"))
    assert np.array_equal(load(output / "masks/0.png"), shapes())


def test_proofs_are_counted(data, cli):
    write_files(data, sound(extension="jpg"))
    assert "3 of 3 proved exact" in cli("fix").out


def test_select_limits_the_fix(data):
    speckled = changed(shapes(), np.s_[90, 10:90:10], 255)
    before = snapshot(write_files(data, sound(8, extension="jpg") | {"masks/0.jpg": speckled}))
    masklint.fix(data, unsafe_fixes=True, select="specks")
    assert [name for name, content in snapshot(data).items() if content != before[name]] == [
        "masks/0.jpg"
    ]
    assert np.array_equal(load(data / "masks/0.jpg"), shapes())


@pytest.mark.parametrize("safe", [True, False])
def test_a_plugins_edit_is_verified_or_asked_for(data, safe):
    @dataclass(frozen=True)
    class Erase(Edit):
        def apply(self, labels, header):
            return changed(labels, np.s_[:30], 0)

    class Eraser(Rule):
        name, remedy = "eraser", Erase

        def check_mask(self, sample, masks):
            return Problem(sample.path, "too high", edit=Erase())

    Erase.safe = safe
    before = snapshot(masks_only(data, shapes(0, [1])))
    assert len(masklint.fix(data, plugins=[Eraser]).refused) == safe
    assert snapshot(data) == before
    masklint.fix(data, plugins=[Eraser], unsafe_fixes=True, select="eraser")
    assert load(data / "masks/0.png")[:30].any() == safe


def test_output_holds_real_copies_of_what_was_named(data):
    write_files(data, sound(prefix="train/") | sound(prefix="val/") | {"notes.txt": b"private"})
    masklint.fix("train", output=(output := data.parent / "clean"))
    assert sorted(snapshot(output)) == sorted(sound())
    assert (output / "images/0.jpg").stat().st_nlink == 1
    assert load(output / "masks/0.png").max() == 1


@pytest.mark.parametrize(
    "config", [{}, {"pyproject.toml": b'[tool.masklint]\nignore = ["empty-mask"]'}]
)
def test_choices_reach_a_clone_and_hide_no_config(data, config):
    before = snapshot(write_files(data, sound(extension="jpg") | config))
    masklint.fix(data, encoding="0/255", keep_names=True)
    clone = shutil.copytree(data, data.parent / "other/clone", ignore=lambda *_: [".masklint"])
    write_files(clone, {"masks/0.jpg": shapes(), "masks/1.jpg": shapes() * 0})
    masklint.fix(clone.parent)
    assert np.array_equal(load(clone / "masks/0.jpg"), shapes())
    assert len(masklint.check(clone).findings) == (not config)
    masklint.undo(data)
    assert snapshot(data) == before


def test_a_choice_changes_what_init_wrote(data, cli):
    write_files(data, sound())
    cli("init")
    assert cli("fix", "--encoding", "0/1").status == 0
    assert "0/255" not in (data / "masklint.toml").read_text()


def test_init_keeps_choices(data, cli):
    masklint.fix(write_files(data, sound(extension="jpg")), keep_names=True)
    assert cli("init").status == 0
    assert "keep-names = true" in (data / "masklint.toml").read_text()


def test_choices_json_is_migrated(data):
    shutil.copytree(PROJECT / "fixtures/stored-v1", data, dirs_exist_ok=True)
    (data / "store").rename(data / ".masklint")
    config = (data / "masklint.toml").read_bytes()
    masklint.fix(data)
    assert 'encoding = "0/255"' in (data / "masklint.toml").read_text()
    assert not (data / ".masklint/choices.json").exists()
    masklint.undo(data)
    assert (data / "masklint.toml").read_bytes() == config


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("order", ["AB", "BA"])
def test_undo_restores_only_its_path_and_that_part_of_lists_and_config(data, together, order):
    text = "A/masks/0.{A} B/masks/0.{B}\n"
    files = sound(prefix="A/", extension="jpg") | sound(prefix="B/", extension="jpg")
    files |= {"masklint.toml": b"version = 1\n", "all.txt": text.format(A="jpg", B="jpg").encode()}
    before = snapshot(write_files(data, files))
    for path in ["."] if together else "AB":
        masklint.fix(path, encoding="0/255")
    first, second = order
    assert f"{first}/masks/0.jpg" in masklint.undo(first).restored
    assert (data / "all.txt").read_text() == text.format(**{first: "jpg", second: "png"})
    config = (data / "masklint.toml").read_text()
    assert (f"{first}/masks" in config, f"{second}/masks" in config) == (False, True)
    assert (data / second / "masks/0.png").exists()
    masklint.undo(second)
    assert snapshot(data) == before


def test_undo_names_what_it_restored_and_leaves_a_deleted_file_deleted(data, cli):
    masklint.fix(write_files(data, sound(extension="jpg")))
    (data / "masks/1.png").unlink()
    outcome = cli("undo")
    assert ("masks/0.jpg" in outcome.out, "deleted after the fix" in outcome.out) == (True, True)
    assert sorted(os.listdir(data / "masks")) == ["0.jpg", "2.jpg"]


@pytest.mark.parametrize("start", ["data/masks", "data", "."])
@pytest.mark.parametrize("git", [True, False])
def test_lists_are_updated_wherever_the_run_started(data, start, git):
    lists = {"data/splits/a.txt": b"masks/0.jpg\n", "splits/b.csv": b"data/masks/0.jpg\n"}
    foreign = {"other/masks/0.jpg": photo(), "other/train.txt": b"masks/0.jpg\n"}
    write_files(
        data,
        sound(prefix="data/", extension="jpg")
        | lists
        | foreign
        | ({".git/HEAD": b""} if git else {}),
    )
    before = snapshot(data)
    assert sorted(masklint.fix(start).lists) == sorted(lists)
    masklint.undo(start)
    assert snapshot(data) == before


def test_originals_stay_out_of_what_dvc_versions(data):
    write_files(data, sound(prefix="set/") | {".dvc/config": b""})
    masklint.fix("set")
    assert (sorted(os.listdir(data / "set")), (data / ".masklint/.dvc").is_dir()) == (
        ["images", "masks"],
        True,
    )
    assert len(masklint.undo("set").restored) == 3


def test_undo_keeps_later_edits_of_the_config(data):
    config = data / "masklint.toml"
    config.write_text('[sets.masks]\nclasses = { 0 = "bg", 100 = "liver", 200 = "splen" }\n')
    masklint.fix(masks_only(data, shapes(0, [100, 200])), to_ids=True)
    config.write_text(config.read_text().replace("splen", "spleen") + "# ours\n")
    assert "sets.masks.classes was edited" in masklint.undo(data).refused[0].reason
    assert all(text in config.read_text() for text in ("spleen", "# ours"))
    assert "map" not in config.read_text()


def test_undo_names_a_later_list_that_it_leaves_stale(data):
    masklint.fix(write_files(data, sound(extension="jpg")))
    assert "val.txt" in masklint.undo(write_files(data, {"val.txt": b"masks/1.png\n"})).notes[0]


def test_one_bit_masks_get_the_warning_about_loaders(data, cli):
    masks_only(data, shapes() > 0)
    assert "--encoding 0/255" in cli("fix").out


def test_an_excluded_mask_is_named_when_its_set_changes_values(data):
    result = masklint.fix(write_files(data, sound()), exclude="masks/1.png")
    assert "Excluded, so still in the old values: masks/1.png." in result.notes
