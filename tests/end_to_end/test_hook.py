import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from masklint.testing import write_files
from tests.drawing import load, photo, rgb, saved, shapes, sound
from tests.end_to_end.repositories import commit, force, git, install_hook

BAD, GOOD = {"set/masks/0.png": rgb(shapes())}, {"set/masks/0.png": shapes(7)}
needs_lfs = pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")


def test_unrelated_changes_pass(repository):
    files = {
        "README.md": b"new",
        "docs/mask_2.jpg": shapes(),
        "set/images/9.jpg": photo(),
        "set/masks/9.png": shapes(),
    }
    write_files(repository, files)
    assert [commit("README.md"), commit("docs"), commit("set")] == ["", "", ""]


def test_a_bad_mask_is_stopped_in_a_few_lines(repository):
    write_files(repository, {"set/masks/0.png": rgb(shapes())})
    said = commit("set")
    assert ("set/masks/0.png" in said, "3.png" in said, len(said.splitlines()) <= 4) == (
        True,
        False,
        True,
    )


@pytest.mark.parametrize(
    ("arguments", "rule"),
    [
        (["set/masks/0.png"], "missing-mask"),
        (["--cached", "set/masks/0.png"], "missing-mask"),
        (["-r", "set/masks"], "missing-mask"),
        (["set/images/0.jpg"], "missing-image"),
    ],
)
def test_a_deletion_is_stopped(repository, arguments, rule):
    git("rm", *arguments)
    assert rule in commit()


def test_a_pair_may_be_deleted_or_renamed_together(repository):
    git("rm", "set/masks/0.png", "set/images/0.jpg")
    git("mv", "set/masks/1.png", "set/masks/8.png")
    git("mv", "set/images/1.jpg", "set/images/8.jpg")
    assert commit() == ""


def test_an_image_whose_mask_was_not_staged_is_stopped(repository):
    write_files(repository, {"set/images/9.jpg": photo(), "set/masks/9.png": shapes()})
    assert "missing-mask" in commit("set/images")
    assert commit("set/masks") == ""


def test_a_staged_image_answers_for_its_mask(repository):
    write_files(repository, {"set/images/0.jpg": photo()[:50]})
    assert "size-mismatch" in git("commit", "-am", "crop", check=False).stderr


def test_it_works_in_a_linked_worktree(repository, monkeypatch):
    git("worktree", "add", "../other")
    monkeypatch.chdir(write_files(repository.parent / "other", {"set/masks/0.png": rgb(shapes())}))
    assert "channel-count" in commit("set")


def test_with_nothing_staged_everything_counts(repository, cli):
    assert "set/masks/3.png" in cli("check", "--staged").out


def test_amending_a_message_is_not_stopped(repository):
    assert git("commit", "--amend", "-m", "better words", check=False).returncode == 0


def test_since_a_ref(repository, cli):
    git("switch", "-c", "feature")
    assert cli("check", "--since", "main").status == 0
    write_files(repository, {"set/masks/0.png": rgb(shapes())})
    git("commit", "--no-verify", "-am", "spoil")
    findings = cli("check", "--since", "main", "--output-format", "json").json["findings"]
    assert [finding["path"] for finding in findings] == ["set/masks/0.png"]
    assert cli("check", "--since", "no-such-ref").status == 2


def test_data_that_git_ignores(repository):
    write_files(
        repository, {".gitignore": b"set/images/\nbig/\n"} | sound(prefix="big/", extension="jpg")
    )
    git("rm", "-r", "--cached", "set/images")
    write_files(repository, {"set/masks/0.png": shapes(7)})
    assert commit(".") == ""
    write_files(repository, {"big.dvc": b"outs: []"})
    assert "jpeg-artefacts" in commit("big.dvc")


@needs_lfs
def test_git_lfs(repository):
    git("lfs", "install", "--local")
    git("lfs", "track", "set/masks/9.png")
    write_files(repository, {"set/images/9.jpg": photo(), "set/masks/9.png": shapes()})
    assert commit(".") == ""
    assert git("show", "HEAD:set/masks/9.png").stdout.startswith("version https://git-lfs")


def test_the_fixing_hook_keeps_paths_and_encoding(repository):
    install_hook(repository, "fix")
    write_files(repository, {"set/images/9.jpg": photo(), "set/masks/9.jpg": shapes()})
    assert "git add" in commit("set")
    assert git("status", "--porcelain").stdout.split() == [
        "A",
        "set/images/9.jpg",
        "AM",
        "set/masks/9.jpg",
    ]
    assert (load(repository / "set/masks/9.jpg") == shapes()).all()
    assert commit("set") == ""


@pytest.mark.parametrize("ignored", [b"", b"*.png\n"])
def test_masks_that_fix_renamed_have_to_be_staged(repository, cli, ignored):
    write_files(repository, sound(prefix="new/", extension="jpg") | {".gitignore": ignored})
    force(".")
    assert "Stage the new names" in cli("fix", "new").out
    said = git("commit", "-am", "fixed", check=False).stderr
    assert "3 images have no mask" in said
    assert "lacks what is on disk at new/masks/0.png" in said
    git("add", "--force", "new/masks")
    assert commit() == ""


def test_one_renamed_mask_has_to_be_staged(repository):
    write_files(repository, {"set/images/9.jpg": photo(), "set/masks/9.jpg": shapes()})
    force(".")
    (repository / "set/masks/9.jpg").unlink()
    write_files(repository, {"set/masks/9.png": shapes()})
    assert "missing-mask" in git("commit", "-am", "fixed", check=False).stderr
    assert commit("set") == ""


def test_a_renamed_folder_has_to_be_staged(repository):
    write_files(repository, {"set/masks/3.png": shapes(3)})
    force(".")
    (repository / "set/masks").rename(repository / "set/labels")
    assert "4 images have no mask" in git("commit", "-am", "moved", check=False).stderr
    assert commit("set") == ""


def test_images_and_masks_in_one_folder(repository):
    for number in range(5):
        mask = shapes(number)
        write_files(repository, {f"flat/{number}.jpg": photo(mask), f"flat/{number}.png": mask})
    assert "5 images have no mask" in commit("flat/*.jpg")
    assert commit("flat") == ""
    git("rm", "flat/0.png")
    assert "1 image has no mask" in commit()


def test_an_untracked_twin_does_not_count(repository):
    write_files(repository, GOOD | {"set/masks/0.jpg": shapes(), "set/images/0.png": photo()})
    assert commit("set/masks/0.png") == ""


@pytest.mark.parametrize("flag", [None, "--assume-unchanged", "--skip-worktree"])
def test_the_staged_bytes_are_judged(repository, flag):
    write_files(repository, BAD)
    git("add", "set")
    if flag:
        git("update-index", flag, "set/masks/0.png")
    write_files(repository, GOOD)
    said = commit()
    assert "channel-count" in said
    assert "lacks what is on disk at set/masks/0.png" in said


@pytest.mark.parametrize("on_disk", [BAD, {"set/images/0.jpg": photo()[:50]}, None])
def test_unstaged_faults_do_not_count(repository, on_disk):
    write_files(repository, GOOD)
    git("add", "set")
    write_files(repository, on_disk) if on_disk else shutil.rmtree(repository / "set")
    assert commit() == ""


def test_the_cache_tells_staged_bytes_from_those_on_disk(repository, cli):
    write_files(repository, BAD)
    git("add", "set")
    write_files(repository, GOOD)
    runs = (["set/masks/0.png"], ["--staged"]) * 2
    assert [cli("check", *arguments).status for arguments in runs] == [0, 1, 0, 1]


def test_workers_read_staged_bytes(repository):
    from concurrent.futures import ProcessPoolExecutor

    import masklint

    write_files(repository, BAD)
    git("add", "set")
    write_files(repository, GOOD)
    with ProcessPoolExecutor(2) as pool:
        findings = masklint.check(staged=True, executor=pool).findings
    assert [(f.rule, f.path) for f in findings] == [("channel-count", "set/masks/0.png")]


def test_a_commit_of_named_paths_has_an_index_of_its_own(repository):
    write_files(repository, BAD | {"README.md": b"new"})
    git("add", "set")
    assert git("commit", "-m", "words", "README.md", check=False).returncode == 0
    assert "channel-count" in commit()


def test_a_staged_link_is_judged_by_its_target(repository):
    link = repository / "set/masks/0.png"
    link.unlink()
    link.symlink_to("../../logo.png")
    git("add", "set")
    link.unlink()
    write_files(repository, GOOD)
    assert "channel-count" in commit()


@needs_lfs
def test_staged_bytes_come_from_the_lfs_store(repository):
    git("lfs", "install", "--local")
    git("lfs", "track", "set/masks/0.png")
    write_files(repository, BAD)
    git("add", ".")
    write_files(repository, GOOD)
    assert "channel-count" in commit()
    git("add", ".")
    write_files(repository, BAD)
    assert commit() == ""


@needs_lfs
def test_lfs_data_that_is_not_here(repository, cli):
    git("lfs", "install", "--local")
    git("lfs", "track", "set/masks/0.png")
    write_files(repository, GOOD)
    git("add", ".")
    shutil.rmtree(repository / ".git/lfs/objects")
    os.utime(repository / "set/masks/0.png", (1, 1))
    assert cli("check", "--staged").status == 0
    pointer = git("show", ":set/masks/0.png").stdout.encode()
    write_files(repository, {"set/masks/0.png": pointer})
    assert "git lfs pull" in commit()


def test_a_filter_is_not_run_and_its_files_are_read_from_the_disk(repository, cli):
    git("config", "filter.pack.clean", "touch ran; gzip -n | base64")
    write_files(repository, GOOD | {".gitattributes": b"set/masks/0.png filter=pack\n"})
    git("add", ".")
    (repository / "ran").unlink()
    os.utime(repository / ".git/index", (1, 1))  # so git cannot trust any file's times
    assert cli("check", "--staged").status == 0
    assert not (repository / "ran").exists()


@pytest.mark.parametrize("kept", [True, False])
def test_an_intent_to_add_stages_no_mask(repository, kept):
    write_files(repository, {"set/images/9.jpg": photo(), "set/masks/9.png": shapes()})
    git("add", "-N", "set/masks/9.png")
    if not kept:
        (repository / "set/masks/9.png").unlink()
    assert "missing-mask" in commit("set/images")


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize(
    ("command", "before"), [("check", "cd set"), ("check", "cd docs"), ("check set", "")]
)
def test_from_any_folder_of_any_worktree(repository, monkeypatch, linked, command, before):
    install_hook(repository, command, before)
    if linked:
        git("worktree", "add", "../other")
        monkeypatch.chdir(repository := repository.parent / "other")
    write_files(repository, BAD)
    assert "channel-count" in commit("set")
    write_files(repository, GOOD)
    assert commit("set") == ""


def test_a_config_in_a_subfolder_keeps_the_hook_there(repository):
    write_files(repository, sound(prefix="own/") | {"own/masklint.toml": b"strict = false"})
    force(".")
    install_hook(repository, "check", "cd own")
    write_files(repository, BAD)
    assert commit("set") == ""


def test_a_git_folder_outside_the_work_tree(repository):
    (repository / ".git").rename(repository.parent / "store")
    write_files(repository, BAD)
    said = git("--git-dir=../store", "--work-tree=.", "commit", "-am", "x", check=False).stderr
    assert "channel-count" in said


def test_a_path_that_the_commit_deletes(repository):
    install_hook(repository, "check set/masks")
    git("rm", "-r", "set/masks")
    assert "4 images have no mask" in commit()


def test_declared_images_count_beside_declared_masks(repository):
    install_hook(repository, "check --masks set/masks --images set/images")
    write_files(repository, {"set/images/0.jpg": photo()[:50]})
    assert "size-mismatch" in commit("set")


def test_a_mistyped_path_is_an_error_but_data_that_is_not_pulled_is_not(repository):
    install_hook(repository, "check big")
    write_files(repository, {"README.md": b"new"})
    assert "big does not exist" in commit(".")
    write_files(repository, {".gitignore": b"/big/\n"})
    assert commit(".") == ""


@pytest.mark.parametrize("config", [b"strict = ", b"ignore = ['no-such-rule']"])
def test_a_broken_config_stops_only_data(repository, config):
    write_files(repository, {"masklint.toml": config})
    assert "masklint: " in commit(".")
    force(".")
    write_files(repository, GOOD | {"README.md": b"new"})
    assert commit("README.md") == ""
    assert "masklint: " in commit("set")


@pytest.mark.parametrize(
    ("name", "section", "other"),
    [
        ("pyproject.toml", b"[tool.masklint]\nthreshold = 100\n", b"[tool.ruff]\nfix = true\n"),
        ("setup.cfg", b"[masklint]\nthreshold = 100\n", b"[metadata]\nname = a\n"),
    ],
)
def test_a_shared_config_checks_everything_when_its_section_changes(
    repository, name, section, other
):
    for text, stopped in [
        (other, False),
        (section, True),
        (section + other, False),
        (section.replace(b"100", b"99") + other, True),
        (other, True),
    ]:
        write_files(repository, {name: text})
        assert ("set/masks/3.png" in commit(name)) == stopped
        git("commit", "--no-verify", "--allow-empty", "-m", "anyway")


def test_the_staged_config_applies(repository):
    write_files(repository, {"masklint.toml": b"threshold = 100"})
    force(".")
    write_files(repository, BAD | {"masklint.toml": b"ignore = ['channel-count']"})
    assert "channel-count" in commit("set")
    assert commit(".") == ""


def test_a_class_table_that_the_config_names_checks_everything(repository):
    files = {"masklint.toml": b"classes = 'docs/ids.csv'", "docs/ids.csv": b"id,name\n0,a\n255,b\n"}
    write_files(repository, files)
    force(".")
    write_files(repository, {"docs/ids.csv": b"id,name\n0,a\n255,c\n"})
    assert "set/masks/3.png" in commit("docs")


@pytest.mark.parametrize("in_index", ["\u00e9", "e\u0301"])
def test_names_that_git_composes_and_the_disk_does_not(repository, cli, in_index):
    """On macOS, git records the first spelling for either on the disk."""
    files = sound(prefix="e\u0301/") | {
        "e\u0301/images/e\u0301.jpg": photo(),
        "e\u0301/masks/e\u0301.png": rgb(shapes()),
    }
    write_files(repository, files)
    for name in files:
        blob = git("hash-object", "-w", name).stdout.strip()
        git(
            "update-index",
            "--add",
            "--cacheinfo",
            "100644",
            blob,
            name.replace("e\u0301", in_index),
        )
    for paths in ([], [in_index]):
        findings = cli("check", *paths, "--staged", "--output-format", "json").json["findings"]
        assert [(f["rule"], f["path"]) for f in findings] == [
            ("channel-count", "e\u0301/masks/e\u0301.png")
        ]


def test_the_fixing_hook_leaves_a_mask_with_unstaged_work(repository):
    install_hook(repository, "fix")
    write_files(repository, BAD | {"set/masks/1.png": rgb(shapes(1))})
    git("add", "set")
    write_files(repository, {"set/masks/0.png": rgb(shapes(7))})
    tree, work = git("write-tree").stdout, (repository / "set/masks/0.png").read_bytes()
    assert "set/masks/0.png: the disk does not hold the staged file" in commit()
    assert (git("write-tree").stdout, (repository / "set/masks/0.png").read_bytes()) == (tree, work)
    assert load(repository / "set/masks/1.png").ndim == 2


def test_the_fixing_hook_fixes_a_mask_that_was_only_touched(repository, cli):
    write_files(repository, BAD)
    git("add", "set")
    os.utime(repository / "set/masks/0.png", (1, 1))
    result = cli("fix", "--staged", "--output-format", "json").json
    assert (len(result["fixed"]), result["remaining"]) == (1, [])


def test_the_fixing_hook_rewrites_no_mask_for_a_staged_config(repository):
    install_hook(repository, "fix")
    write_files(repository, {"masklint.toml": b"threshold = 100"})
    assert "set/masks/3.png: it is not staged" in commit(".")
    assert git("diff", "--name-only").stdout == ""


def test_github_gets_paths_from_the_top(repository, cli, monkeypatch):
    monkeypatch.chdir(repository / "set")
    assert "file=set/masks/3.png," in cli("check", "--output-format", "github").out
    assert '"uri": "set/masks/3.png"' in cli("check", "--output-format", "sarif").out


@pytest.mark.parametrize("set_per_split", [False, True])
@pytest.mark.parametrize(("old", "new"), [("train", "val"), ("val", "train")])
def test_the_documented_gate_catches_a_re_encoded_leak(repository, cli, set_per_split, old, new):
    page = (Path(__file__).parents[2] / "docs/hooks.md").read_text()
    command = re.search(r"- run: masklint (check .*)", page)[1]
    files = sound(prefix="split/train/") | sound(prefix="split/val/")
    if set_per_split:
        table = "[sets.{0}]\nmasks = 'split/{0}/masks'\nimages = 'split/{0}/images'\n"
        files["masklint.toml"] = (table.format(old) + table.format(new)).encode()
    write_files(repository, files)
    force(".")
    git("update-ref", "refs/remotes/origin/main", "HEAD")
    copy = saved(load(repository / f"split/{old}/images/1.jpg"), "JPEG", quality=60)
    write_files(
        repository, {f"split/{new}/images/9.jpg": copy, f"split/{new}/masks/9.png": shapes(1)}
    )
    force(".")
    result = cli(*shlex.split(command.replace("$GITHUB_BASE_REF", "main")))
    assert (result.status, "(split-leakage)" in result.out) == (1, True)


def test_a_mask_that_git_ignores_beside_tracked_ones_is_not_in_the_commit(repository):
    files = {".gitignore": b"*.png\n", "set/images/9.jpg": photo(), "set/masks/9.png": shapes()}
    write_files(repository, files)
    assert "9.jpg" in commit(".")


def test_a_commit_that_turns_the_sets_encoding_is_stopped(repository):
    write_files(repository, {f"set/masks/{index}.png": shapes(index, [1]) for index in range(3)})
    assert "mixed-encoding" in commit("set")
