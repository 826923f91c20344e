"""Real Datasets, DataLoaders and tensors."""

import itertools
import subprocess
import sys

import numpy as np
import pytest

import masklint
from tests.loaders.made_up import Loader, normalised

torch = pytest.importorskip("torch")
DataLoader, functional = torch.utils.data.DataLoader, torch.nn.functional


class Shapes(torch.utils.data.Dataset):
    def __init__(self, step=lambda *item: item, values=(1, 2), broken=None):
        self.items, self.step, self.broken = Loader(normalised, values=values), step, broken

    def __len__(self):
        return len(self.items)

    def __getitem__(self, index):
        if index == self.broken:
            raise OSError("truncated")
        image, mask = (torch.from_numpy(array.copy()) for array in self.items[index])
        return self.step(image, mask.long())


class Endless(torch.utils.data.IterableDataset):
    def __len__(self):
        return 10**9

    def __iter__(self):
        return (Shapes()[index % 16] for index in itertools.count())


def flipped(*tensors):
    return tuple(t.flip(-1) for t in tensors) if torch.rand(1) < 0.5 else tensors


def scaled(mode):
    def step(*item):
        planes = (tensor.float().reshape(1, -1, 96, 96) for tensor in item)
        return [functional.interpolate(own, (128, 128), mode=mode)[0] for own in planes]

    return step


def one_hot(image, mask):
    return {"name": "a", "image": image, "mask": functional.one_hot(mask, 8).permute(2, 0, 1)}


def found(loader):
    return {(f.rule, f.member) for f in masklint.check_loader(loader, samples=16).findings}


SOUND = {
    "dataset": Shapes(flipped),
    "nearest": Shapes(scaled("nearest")),
    "half precision": Shapes(lambda i, m: (i.bfloat16().requires_grad_(), m.half())),
    "subset": torch.utils.data.Subset(Shapes(), [3, 5]),
    "shuffled batches": DataLoader(Shapes(flipped), 3, shuffle=True),
    "batches of one": DataLoader(Shapes()),
    "no batches": DataLoader(Shapes(), None),
    "one-hot dicts": DataLoader(Shapes(one_hot), 8, num_workers=1),
    "left in lists": DataLoader(Shapes(one_hot), 3, collate_fn=list),
    "planes left in lists": DataLoader(
        Shapes(lambda i, m: (i, functional.one_hot(m, 3).permute(2, 0, 1))), 3, collate_fn=list
    ),
    "endless": Endless(),
    "endless batches": DataLoader(Endless(), 4, num_workers=1),
}


@pytest.mark.parametrize("name", SOUND)
def test_sound(name):
    result = masklint.check_loader(SOUND[name], samples=16)
    assert (result.findings, len(result.sets[0].values)) == (
        [],
        2 if "one-hot" in name or "lists" in name else 3,
    )


def test_faults_in_batches_keep_the_datasets_index():
    smooth = DataLoader(Shapes(scaled("bilinear"), (1,)), 5, shuffle=True)
    assert found(smooth) == {("smooth-resize", index) for index in range(16)}
    assert found(DataLoader(Shapes(broken=9), 4, shuffle=True)) == {("item-crash", 9)}
    assert found(DataLoader(Shapes(), 32, drop_last=True)) == {("no-items", None)}


def test_torchs_own_randomness_is_found_and_given_back():
    before = torch.get_rng_state()
    apart = DataLoader(Shapes(lambda i, m: (*flipped(i), *flipped(m))), 4, shuffle=True)
    assert {rule for rule, _ in found(apart)} == {"separate-transforms"}
    assert torch.equal(before, torch.get_rng_state())


def test_the_collate_function_is_tested_too():
    def divide(items):
        images, masks = torch.utils.data.default_collate(items)
        return images, masks / 255

    assert found(DataLoader(Shapes(), 4, collate_fn=divide)) == {("shrunk-labels", None)}
    sides = itertools.cycle([80, 96])
    ragged = Shapes(lambda i, m: (i[:, : (side := next(sides))], m[:side]))
    (first, *_) = masklint.check_loader(DataLoader(ragged, 4)).findings
    assert "equal size" in first.message
    assert "pad every image and mask to one size" in first.details["advice"]


class Stream(torch.utils.data.IterableDataset):
    def __iter__(self):
        return (Shapes()[index] for index in range(7))


def zipped(items):
    return tuple(zip(*items, strict=True))


def listed_targets(items):
    images, masks = zipped(items)
    return torch.stack(images), [{"masks": mask[None], "boxes": torch.ones(1, 4)} for mask in masks]


@pytest.mark.parametrize("size", [2, 5, 20])
@pytest.mark.parametrize("collate", [zipped, list, listed_targets])
def test_each_sample_of_an_unstacked_batch_is_checked(collate, size):
    items = [(image[:1], mask.float()) for image, mask in map(Shapes().__getitem__, range(16))]
    items[3] = items[3][0], items[3][1][:64]
    assert found(DataLoader(items, size, collate_fn=collate)) == {("size-mismatch", 3)}


def test_each_sample_of_an_unstacked_stream_is_checked():
    result = masklint.check_loader(DataLoader(Stream(), 3, collate_fn=zipped))
    assert (result.findings, result.sets[0].masks) == ([], 7)


def test_a_list_of_scales_is_no_list_of_samples():
    def scales(items):
        images, masks = torch.utils.data.default_collate(items)
        return images, [masks, masks[:, ::2, ::2]]

    assert found(DataLoader(Shapes(), 2, collate_fn=scales)) == set()


def test_check_array_takes_a_tensor():
    mask = torch.full((1, 8, 8), np.nan, requires_grad=True)
    assert [finding.rule for finding in masklint.check_array(mask)] == ["non-finite"]


def test_masklint_does_not_import_torch():
    code = "import sys, masklint; masklint.check_loader([]); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
