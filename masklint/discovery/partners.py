"""Evidence from partners: pairing the likely masks, and holding the pairs against their shapes."""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence

from masklint.discovery.content import SAMPLE_SIZE, Probe, case_patterns
from masklint.discovery.pairing import BY_CASE, Pairing, is_nameless, pair_groups
from masklint.discovery.surroundings import MANY_FILES
from masklint.discovery.vocabulary import SURE_MASK_WORDS, template, words
from masklint.model.file_group import FileGroup, Verdict
from masklint.sampling import spread
from masklint.storage.paths import name_of

Shape = tuple[int, ...]
Pairings = dict[FileGroup, Pairing]


def find_partners(root: str, leanings: Mapping[FileGroup, Verdict], probe: Probe) -> Pairings:
    """Pair each group that may hold masks. A partner may be a group that leaned the other way."""
    masks = [group for group, leaning in leanings.items() if leaning.role == "mask"]
    images = [group for group, leaning in leanings.items() if leaning.role == "image"]
    paired = _agreeing_pairs(root, masks, images, probe)
    paired |= _agreeing_pairs(root, *_flat_images([g for g in masks if g not in paired]), probe)
    # A JPEG or soft mask with no telling name is neither flat nor a photo. Its partner decides.
    unsure = [g for g in images if g.look == "unsure" and not (g.stated_role or g.holds_volumes)]
    if unsure and not any(_is_substantial(group, paired) for group in masks):
        photos = [group for group in images if group.look != "unsure" or group.stated_role]
        found = _agreeing_pairs(root, unsure, photos, probe)
        paired |= {group: pairing for group, pairing in found.items() if pairing.how != BY_CASE}
    return paired


def _is_substantial(masks: FileGroup, paired: Pairings) -> bool:
    named = masks.declared or (masks.hint and masks.hint.role == "mask" and masks.hint.firm)
    return bool(named) or (masks in paired and len(masks.names) >= MANY_FILES)


def _flat_images(unpaired: list[FileGroup]) -> tuple[list[FileGroup], list[FileGroup]]:
    """Drawn or heavily cropped images are flat too. Return the masks, and what they may claim."""
    # `seg` holds the images if `seg_labels` holds their masks.
    labelled = {words(name_of(group.folder))[:-1] for group in unpaired if _is_sure(group)}
    masks: list[FileGroup] = []
    flat: list[FileGroup] = []
    for group in unpaired:
        namesake = not _is_sure(group) and words(name_of(group.folder)) in labelled
        (flat if group.stated_role != "mask" or namesake else masks).append(group)
    if masks:
        return masks, flat
    in_colour = [group for group in flat if group.is_in_colour]
    return [group for group in flat if not group.is_in_colour], in_colour


def _is_sure(group: FileGroup) -> bool:
    return bool(group.declared or (group.hint and group.hint.word in SURE_MASK_WORDS))


def _agreeing_pairs(
    root: str, masks: Sequence[FileGroup], images: Sequence[FileGroup], probe: Probe
) -> Pairings:
    """Pair by name. Where no shape agrees, or few names do, try images that are further away."""
    paired = pair_groups(root, masks, images) if masks and images else {}
    misfits = _misfits(root, paired, probe)
    doubtful = [g for g, own in paired.items() if g in misfits or 2 * own.count < len(g.names)]
    if not doubtful:
        return paired
    tried = {partner for group in doubtful for partner in paired[group].partners}
    first = {group: paired.pop(group) for group in doubtful}
    again = pair_groups(root, doubtful, [group for group in images if group not in tried], paired)
    for group in _misfits(root, again, probe):
        del again[group]
    for group, pairing in first.items():
        second = again.get(group)
        if second and (group in misfits or second.count > pairing.count):
            paired[group] = second
        elif group not in misfits or _is_stated(group, pairing):
            paired[group] = pairing
    return {group: paired[group] for group in masks if group in paired}


def _is_stated(masks: FileGroup, pairing: Pairing) -> bool:
    """Whether the names leave no doubt of the pairs, so that the sizes are what is wrong."""
    images = pairing.partners[0]
    if masks.declared or images.declared:
        return True
    if masks.stated_role != "mask" or (pairing.how == BY_CASE and not is_nameless(masks)):
        return False
    named_nearby = images.stated_role == "image" and pairing.is_near(masks)
    return images.folder == masks.folder or images.place == masks.place or named_nearby


def _misfits(root: str, paired: Pairings, probe: Probe) -> set[FileGroup]:
    """Return the groups of which no sampled mask fits its image. Cases are sampled together."""
    patterns = case_patterns(root, {group.folder for group in paired})
    families: dict[Hashable, list[FileGroup]] = defaultdict(list)
    for group, pairing in paired.items():
        folder = template("/".join(patterns[group.folder]))
        images = pairing.partners[0]
        families[folder, group.affix, pairing.how, images.folder == group.folder].append(group)
    samples = [_sample_pairs(members, paired) for members in families.values()]
    files = probe.headers({path: None for sample in samples for pair in sample for path in pair})
    misfits = set()
    for members, sample in zip(families.values(), samples, strict=True):
        shapes = [[files[path].header.shape for path in pair if path in files] for pair in sample]
        by_case = paired[members[0]].how == BY_CASE
        fits = [
            own[0] in own[1:] if by_case else any(shapes_agree(own[0], one) for one in own[1:])
            for own in shapes
            if own[1:]
        ]
        if fits and not any(fits):
            misfits.update(members)
    return misfits


def _sample_pairs(members: list[FileGroup], paired: Pairings) -> list[tuple[str, ...]]:
    """Return a few masks, each followed by its images."""
    pairs = [
        (f"{group.folder}/{group.names[at]}", *paired[group].images[at])
        for group in spread(members, SAMPLE_SIZE)
        for at in spread([n for n, own in enumerate(paired[group].images) if own], SAMPLE_SIZE)
    ]
    return list(spread(pairs, SAMPLE_SIZE))


def shapes_agree(mask: Shape, image: Shape) -> bool:
    """Whether the two differ only by a common scale, to within a pixel, or by a quarter turn."""
    if (math.prod(mask[:-2]) > 1) != (math.prod(image[:-2]) > 1):  # a volume and a picture
        return False
    (short, long), (image_short, image_long) = sorted(mask[-2:]), sorted(image[-2:])
    return abs(short * image_long - long * image_short) <= max(long, image_long)
