"""`fix` reads the project's loading code, and keeps what that needs."""

import json
import os
import runpy
import textwrap

import numpy as np
import pytest

import masklint
from masklint.fixing.loader_code.needs import find_needs
from masklint.fixing.loader_code.project import code_files
from masklint.testing import write_files
from tests.drawing import PROJECT, faults, load, rgb, saved, shapes, sound

DATASET = """
import glob, os
import numpy as np
from PIL import Image

class Thyroid:
    def __init__(self, root, transform=None):
        self.root, self.transform = root, transform
        self.images = sorted(os.listdir(os.path.join(root, "images")))
        self.masks = sorted(os.listdir(os.path.join(root, "masks")))

    def __getitem__(self, index):
        name = self.images[index]
        image = np.array(Image.open(os.path.join(self.root, "images", name))) / 255
        mask = np.array(Image.open({path}))
        {step}
        return image, mask
"""
SORTED = 'os.path.join(self.root, "masks", self.masks[index])'
BY_NAME = 'os.path.join(self.root, "masks", name)'


def dataset(path=SORTED, step="pass"):
    return DATASET.format(path=path, step=step)


def needs_of(folder, code, name="data.py"):
    write_files(folder, {name: textwrap.dedent(code).encode()})
    return find_needs(code_files([folder.as_posix()], ()))


@pytest.mark.parametrize(
    "step",
    [
        "mask = mask / 255.0",
        "mask //= 255",
        "mask = mask * (1 / 255)",
        "mask = torch.from_numpy(mask).float().div(255)",
        "mask = (mask > 127).astype(float)",
        "mask[mask == 255] = 1",
        "mask = 255 - mask",
        "_, mask = cv2.threshold(mask, 128, 1, cv2.THRESH_BINARY)",
        "mask = TF.to_tensor(mask)",
        "mask = T.ToTensor()(mask)",
        "steps = []; steps.append(T.ToTensor()); both = T.Compose(steps); mask = both(mask)",
        "mask = self.transform(mask); Thyroid('data', T.Compose([T.ToTensor()]))",
        "mask = Image.fromarray(mask).convert('1')",
        "mask = tf.image.convert_image_dtype(mask, tf.float32)",
        "mask = resize(mask, (64, 64), order=0)",
        "mask = (mask == river_rgb).all(-1)",
    ],
)
def test_what_needs_a_foreground_of_255_is_found_with_its_line(data, step):
    assert needs_of(data, dataset(step=step)).white.place.line == 16


@pytest.mark.parametrize(
    "step",
    [
        "pass",
        "mask = mask > 0",
        "mask = mask / mask.max()",
        "mask = mask > 0.5",
        "assert self.ann_info['joints'] == 24",
        "mask = resize(mask, (64, 64), preserve_range=True)",
        "mask = cv2.resize(mask, (64, 64))",
        "image = T.ToTensor()(image)",
        "small = mask.shape[0] < 128 or mask.sum() > 100",
        "if mask.max() > 1: mask = mask / 255",
        "out = self.transform(image=image, mask=mask); A.Compose([ToTensorV2()])",
        "mask = self.transform(mask)",
    ],
)
def test_what_copes_with_0_and_1_is_no_evidence(data, step):
    needs = needs_of(data, dataset(step=step))
    assert (needs.loader.line, needs.white) == (15, None)


@pytest.mark.parametrize(
    ("path", "same_name", "extensions"),
    [
        (SORTED, False, []),
        (BY_NAME, True, []),
        ('f"{self.root}/masks/{name}"', True, []),
        ('os.path.join(self.root, "images", name).replace("images", "masks")', True, []),
        ('os.path.join(self.root, "masks", name.replace(".jpg", ".png"))', False, []),
        ('os.path.join(self.root, "masks", name[:-4] + "_gt.jpg")', False, [".jpg"]),
        ('sorted(glob.glob(self.root + "/masks/*.jpg"))[index]', False, [".jpg"]),
        ('next(self.root.glob(f"{Path(name).stem}_mask{Path(name).suffix}"))', True, []),
        ('sorted(glob.glob(self.root + "/masks/*"))[index]', False, []),
    ],
)
def test_what_needs_the_present_names_is_found(data, path, same_name, extensions):
    needs = needs_of(data, dataset(path))
    assert (bool(needs.same_name), list(needs.extensions)) == (same_name, extensions)


def test_names_count_wherever_the_samples_are_listed(data):
    code = """
        def parse(image_path, mask_path):
            return tf.io.read_file(image_path), tf.io.read_file(mask_path)
        images, masks = glob("data/images/*.jpg"), glob("data/masks/*.jpg")
        samples = tf.data.Dataset.from_tensor_slices((images, masks)).map(parse)
    """
    assert list(needs_of(data, code).extensions) == [".jpg"]


def test_an_image_may_take_its_name_from_the_mask(data):
    code = dataset(BY_NAME).replace("name = self.images", "name = self.masks")
    assert needs_of(data, code).same_name.place.line == 15


def test_code_that_cannot_be_read_is_named(data, cli):
    assert "data.py may load the masks" in cli("fix", project(data, "mask = = imread(")).out


def test_a_loader_that_0_1_breaks_is_named_during_and_after_the_fix(data, cli):
    project(data, dataset(step="mask = mask / 255"))
    assert "Change your loader for 0/1 masks: data.py:16" in cli("fix", "--encoding", "0/1").out
    assert "Masks are 0/1, but data.py:16" in cli("check").out


def test_the_command_after_a_dry_run_keeps_no_keep_names(data, cli):
    project(data, dataset(BY_NAME))
    assert "masklint fix --no-keep-names" in cli("fix", "--dry-run", "--no-keep-names").out


LOADERS = {
    "one helper for both": """
        def read(path):
            return cv2.imread(path) / 255
        def load(image_paths, mask_paths):
            return [read(p) for p in image_paths], [read(p) for p in mask_paths]
    """,
    "a function for each": """
        def read_image(path):
            image = cv2.imread(path)
            return image
        def read_mask(path):
            x = cv2.imread(path, 0)
            return x / 255.0
    """,
    "a script": """
        X, Y = [], []
        for name in os.listdir("images"):
            X.append(cv2.imread("images/" + name))
            Y.append(cv2.imread("masks/" + name))
        Y = np.array(Y) / 255
    """,
    "keras generators": """
        def pairs():
            scaled = ImageDataGenerator(rescale=1.0 / 255)
            images = scaled.flow_from_directory("data/images")
            masks = scaled.flow_from_directory("data/masks")
            for image, mask in zip(images, masks):
                yield image, mask
    """,
    "keras generators in a script": """
        images = ImageDataGenerator().flow_from_directory("data/images")
        masks = ImageDataGenerator(rescale=1.0 / 255).flow_from_directory("data/masks")
        model.fit(zip(images, masks))
    """,
    "Python 2": dataset(step="mask = mask / 255") + "print 'done'",
    "a joint transform": dataset()
    + textwrap.dedent("""
        class Scale:
            def __call__(self, image, label):
                return image, label / 255
    """),
    "the training loop": dataset() + "for images, masks in train_loader:\n    masks = masks / 255",
}
NO_LOADERS = {
    "an overlay": """
        def show(image_path, mask_path):
            image, mask = cv2.imread(image_path), cv2.imread(mask_path) / 255
            plt.imshow(image * mask)
    """,
    "a metric": """
        def dice(pred_path, gt_path):
            pred, gt = cv2.imread(pred_path) > 127, cv2.imread(gt_path) > 127
            return 2 * (pred & gt).sum() / (pred.sum() + gt.sum())
    """,
    "a drawing": """
        def draw(seed):
            image, mask = shapes(seed)
            return image, mask > 127
    """,
    "rare syntax": "mask = imread(p)[()]\n(a, *b), c = f()(*x, **y)\nmatch mask:\n case [1]: pass",
    "no Python": "mask / 255 = = imread(mask",
}


@pytest.mark.parametrize("name", [*LOADERS, *NO_LOADERS])
def test_only_loading_code_counts(data, name):
    assert bool(needs_of(data, (LOADERS | NO_LOADERS)[name]).white) == (name in LOADERS)


@pytest.mark.parametrize(
    "name",
    [
        "tests/data.py",
        ".venv/data.py",
        "third_party/data.py",
        "env/lib/data.py",
        "data/other/data.py",
    ],
)
def test_tests_environments_and_vendored_code_are_skipped(data, name):
    write_files(data, {"env/pyvenv.cfg": b""})
    assert needs_of(data, dataset(step="mask = mask / 255"), name).loader is None


def test_this_project_has_no_loader_that_would_change_the_demo():
    result = masklint.fix(PROJECT / "fixtures/demo", dry_run=True)
    assert (result.sets[0].foreground, result.fixed[0].new_path[-4:]) == (1, ".png")


def test_a_notebook_is_read_past_its_magics_and_broken_cells(data, cli):
    sources = ["%matplotlib inline\n!ls", "def (", "!pip list\n" + dataset(step="mask /= 255")]
    cells = [{"cell_type": "code", "source": text.splitlines(True)} for text in sources]
    write_files(data, sound(prefix="data/") | {"a.ipynb": json.dumps({"cells": cells}).encode()})
    assert "a.ipynb (cell 3, line 17) divides" in " ".join(cli("fix").out.split())


def project(data, code):
    return write_files(data, sound(prefix="data/", extension="jpg") | {"data.py": code.encode()})


@pytest.mark.parametrize("inside", [True, False])
def test_the_loader_still_works_after_a_plain_fix(data, monkeypatch, tmp_path, inside):
    project(data, dataset(BY_NAME, "mask = mask / 255"))
    monkeypatch.chdir(data if inside else tmp_path)
    result = masklint.fix(data / "data")
    _, mask = runpy.run_path(str(data / "data.py"))["Thyroid"](data / "data")[0]
    assert np.array_equal(mask, shapes(0) / 255)
    assert [":16 divides" in result.advice[0], ":15 gives" in result.advice[1]] == [True, True]
    assert (faults(data / "data"), masklint.fix(data / "data").fixed) == ([], [])


def test_the_working_directorys_project_counts_too(data, tmp_path):
    write_files(data, {"src/data.py": dataset(step="mask = mask / 255").encode()})
    elsewhere = write_files(tmp_path / "disk/thyroid", sound(extension="jpg"))
    assert masklint.fix(elsewhere).sets[0].foreground == 255


def test_a_neighbours_code_does_not_count(monkeypatch, tmp_path):
    write_files(tmp_path / "other", {"data.py": dataset(step="mask = mask / 255").encode()})
    monkeypatch.chdir(write_files(tmp_path / "thyroid", sound()))
    assert masklint.fix().sets[0].foreground == 1


def test_what_was_found_is_cached_until_the_code_changes(data):
    def foreground(step, age):
        write_files(data, {"data.py": dataset(step=step).encode()})
        os.utime(data / "data.py", (age, age))
        return [masklint.fix(data, dry_run=True).sets[0].foreground for _ in range(2)]

    project(data, "")
    assert [foreground("mask /= 255", 1000), foreground("pass", 2000)] == [[255, 255], [1, 1]]


def test_channels_that_the_loader_takes_one_of_are_kept(data):
    files = sound(prefix="data/") | {f"data/masks/{i}.png": rgb(shapes(i)) for i in range(3)}
    write_files(data, files | {"data.py": dataset(step="mask = mask[:, :, 0] > 0").encode()})
    result = masklint.fix(data)
    assert (result.fixed, "data.py:16 takes one channel" in result.advice[0]) == ([], True)
    write_files(data, {"data.py": dataset(step="mask = mask[..., None]").encode()})
    assert len(masklint.fix(data).fixed) == 3


def test_a_listing_of_images_lends_the_mask_its_name_and_not_its_extension(data):
    code = """
        def load(root):
            for path in glob(root + "/images/*.png"):
                data = imread(path)
                yield {"image": data, "mask": imread(path.replace("images", "masks"))}
    """
    assert needs_of(data, code).same_name


def test_the_options_win(data):
    project(data, dataset(BY_NAME, "mask = mask / 255"))
    masklint.fix(data, encoding="0/1", keep_names=False)
    assert np.array_equal(load(data / "data/masks/0.png"), shapes(0, [1]))


def test_1_bit_masks_stay_white_for_a_loader_that_divides(data):
    files = sound(prefix="data/") | {f"data/masks/{i}.png": saved(shapes(i) > 0) for i in range(3)}
    masklint.fix(write_files(data, files | {"data.py": dataset(step="mask /= 255").encode()}))
    assert np.array_equal(load(data / "data/masks/0.png"), shapes(0))


@pytest.mark.parametrize(
    "command", [["check"], ["report", "--output-format", "html", "-o", "r.html"]]
)
def test_advice_cites_the_code_in_place_of_the_standing_hints(data, cli, command):
    project(data, dataset(BY_NAME, "mask = mask / 255"))
    said = cli(*command).out
    said = (data / "r.html").read_text() if "report" in command else said
    assert ("data.py:16 divides" in said, "If your loader" in said) == (True, False)


def test_keep_names_after_a_rename_says_to_undo_first(data, cli):
    write_files(data, sound(extension="jpg"))
    cli("fix")
    outcome = cli("fix", "--keep-names")
    assert (outcome.status, "masklint undo" in outcome.err) == (2, True)
    assert [cli("undo").status, cli("fix", "--keep-names").status] == [0, 0]
    assert (data / "masks/0.jpg").exists()


def test_a_lone_kept_name_among_pngs_is_reported_and_renamed(data):
    files = sound(4, values=[1])
    files["masks/0.jpg"] = files.pop("masks/0.png") * 255
    masklint.fix(write_files(data, files), keep_names=True)
    assert faults(data) == []
    (data / "masklint.toml").unlink()  # as if the hook had written it
    assert faults(data) == [("wrong-extension", "0.jpg")]
    masklint.fix(data)
    assert (faults(data), (data / "masks/0.png").exists()) == ([], True)
