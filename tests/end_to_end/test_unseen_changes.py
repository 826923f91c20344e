"""Changed data that is not simply on the disk, or not where the config says."""

import shutil

import pytest

from masklint.testing import write_files
from tests.drawing import photo, rgb, shapes, sound
from tests.end_to_end.repositories import commit, force, git, install_hook


def outs(folder, path, checksum="a1.dir"):
    """A list of outputs, as DVC writes it."""
    size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    return f"outs: [{{md5: {checksum}, size: {size}, hash: md5, path: {path}}}]"


def lock(**stages):
    lines = [f"  {name}: {{cmd: run, {listed}}}" for name, listed in stages.items()]
    return "\n".join(["schema: '2.0'", "stages:", *lines]).encode()


@pytest.fixture
def big(repository):
    """Data that git ignores."""
    write_files(repository, {".gitignore": b"big\n"} | sound(prefix="big/"))
    force(".")
    return repository / "big"


@pytest.fixture
def submodule(repository):
    source = write_files(repository.parent / "source", sound() | {"masks/2.png": rgb(shapes())})
    for arguments in (["init"], ["add", "."], ["commit", "-m", "data"]):
        git("-C", source, *arguments)
    git("-c", "protocol.file.allow=always", "submodule", "add", source, "dataset")
    return repository / "dataset"


@pytest.mark.parametrize(
    "config",
    [
        "[sets.old]\nmasks = 'set/masks'\nimages = 'set/images'",
        "masks = 'set/masks'\nimages = 'set/images'",
        "pairs = 'pairs.csv'",
    ],
)
def test_a_batch_outside_the_config(repository, config):
    pairs = "".join(f"set/images/{n}.jpg,set/masks/{n}.png\n" for n in range(3))
    config = f"ignore = ['channel-count']\n{config}"
    write_files(repository, {"masklint.toml": config.encode(), "pairs.csv": pairs.encode()})
    force(".")
    write_files(repository, {"docs/mask_2.jpg": shapes(), "set/masks/0.png": shapes(7)})
    assert commit(".") == ""
    write_files(repository, sound(prefix="batch2/"))
    said = commit(".")
    assert "error  unchecked-change" in said
    assert "batch2/masks/0.png  with 2 more files: outside the" in said
    write_files(repository, {"masklint.toml": f"exclude = 'batch2'\n{config}".encode()})
    assert commit(".") == ""


def test_a_mask_in_a_format_that_is_not_read(repository):
    write_files(repository, {"weights.h5": b"x"})
    assert commit(".") == ""
    write_files(repository, {"set/masks/9.mha": b"x"})
    assert "does not read .mha" in commit(".")


def test_a_lock_file_stands_for_the_outputs_that_changed(repository, big):
    write_files(big, {"masks/0.png": rgb(shapes())})
    stages = {"prepare": outs(big, "big"), "train": outs(big, "model.pt", "b1")}
    write_files(repository, {"dvc.lock": lock(**stages)})
    said = commit(".")
    assert ("big/masks/0.png" in said, "set/masks" in said, "model" in said) == (True, False, False)
    force(".")
    write_files(repository, {"dvc.lock": lock(**stages | {"train": outs(big, "model.pt", "b2")})})
    assert commit(".") == ""


def test_a_stage_has_its_own_folder(repository, big):
    write_files(big, {"masks/0.png": rgb(shapes())})
    pipeline = b"stages: {prepare: {foreach: [a], do: {cmd: run, wdir: .., outs: [big]}}}"
    locked = lock(**{"prepare@a": outs(big, "big")})
    write_files(repository, {"steps/dvc.yaml": pipeline, "steps/dvc.lock": locked})
    assert "big/masks/0.png" in commit(".")


def test_a_pointer_needs_its_data(repository, big):
    write_files(repository, {"other-name.dvc": outs(big, "big").encode()})
    big.rename(repository.parent / "away")
    assert "dvc pull" in commit(".")
    (repository.parent / "away").rename(big)
    assert commit(".") == ""


def test_a_pointer_to_other_bytes_than_those_on_disk(repository, big):
    write_files(repository, {"big.dvc": outs(big, "big").encode()})
    write_files(big, {"images/9.jpg": photo(), "masks/9.png": shapes()})
    assert "dvc commit" in commit(".")
    write_files(repository, {".dvcignore": b"9.*\n"})
    assert commit(".") == ""


def test_models_need_not_be_pulled(repository, big):
    pointers = {
        "net.pt.dvc": outs(big, "net.pt", "b1"),
        "checkpoints.dvc": outs(big, "checkpoints"),
    }
    write_files(repository, {name: text.encode() for name, text in pointers.items()})
    git("add", ".")
    done = git("commit", "-m", "models")
    assert ("warning  unchecked-change" in done.stderr, "net.pt" in done.stderr) == (True, False)


def test_a_deleted_pointer_deletes_its_masks(repository, big):
    write_files(repository, {"masks.dvc": outs(big / "masks", "big/masks").encode()})
    force(".")
    git("rm", "masks.dvc")
    assert "3 images have no mask" in commit()
    write_files(repository, {"big.dvc": outs(big, "big").encode()})
    assert commit(".") == ""


def test_the_fixing_hook_leaves_data_that_dvc_has_recorded(repository, big):
    install_hook(repository, "fix")
    write_files(big, {"masks/0.png": rgb(shapes())})
    write_files(repository, {"big.dvc": (recorded := outs(big, "big")).encode()})
    assert "without --staged" in commit(".")
    assert outs(big, "big") == recorded


@pytest.mark.parametrize("command", ["check", "check dataset"])
def test_a_submodule_is_judged_at_its_staged_commit(repository, submodule, command):
    install_hook(repository, command)
    assert "dataset/masks/2.png" in commit()
    force(".")
    write_files(submodule, {"masks/0.png": rgb(shapes())})
    git("-C", submodule, "commit", "-am", "spoil")
    git("add", "dataset")
    write_files(submodule, {"masks/0.png": shapes(7)})
    git("-C", submodule, "commit", "-am", "mend")
    said = commit()
    assert ("channel-count  1 mask" in said, "dataset/masks/0.png" in said) == (True, True)
    assert commit("dataset") == ""


@pytest.mark.parametrize(("path", "status"), [("dataset", 1), ("third_party/unet", 0)])
def test_a_submodule_that_is_not_fetched(repository, cli, path, status):
    git("update-index", "--add", "--cacheinfo", "160000", "1" * 40, path)
    result = cli("check", "--staged")
    assert (result.status, "git submodule update" in result.out) == (status, True)
    assert cli("fix", "--staged").status == status
    for output in ("json", "github", "sarif", "csv", "concise"):
        assert "unchecked-change" in cli("check", "--staged", "--output-format", output).out
    assert "unchecked-change" in cli("check", "--since", "HEAD", "--verbose").out


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_a_sparse_checkout_is_read_from_git(repository, cli, index):
    write_files(repository, {"set/masks/0.png": rgb(shapes())})
    force(".")
    git("sparse-checkout", "set", index, "docs")
    assert not (repository / "set").exists()
    for paths in ([], ["set/masks"]):
        result = cli("check", *paths, "--since", "HEAD~", "--output-format", "json")
        assert [(f["rule"], f["path"]) for f in result.json["findings"]] == [
            ("channel-count", "set/masks/0.png")
        ]


def test_masks_without_their_images_checked_out(repository):
    git("sparse-checkout", "set", "set/masks")
    write_files(repository, {"set/masks/0.png": shapes()[:50]})
    assert "size-mismatch" in commit("set/masks")
    write_files(repository, {"set/masks/0.png": shapes(7)})
    assert commit("set/masks") == ""


def test_a_partial_clone_lacks_the_bytes(repository, cli, monkeypatch):
    write_files(repository, {"set/masks/0.png": shapes(7)})
    force(".")
    git("config", "uploadpack.allowFilter", "true")
    git("clone", "--filter=blob:none", "--sparse", repository.as_uri(), "../partial")
    shutil.rmtree(repository / ".git")
    monkeypatch.chdir(repository.parent / "partial")
    result = cli("check", "--since", "HEAD~")
    assert (result.status, "has not fetched" in result.out) == (1, True)
