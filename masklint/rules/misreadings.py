"""What a framework's reader makes of one mask. `check` and `fix` both ask here."""

from collections.abc import Iterator
from typing import NamedTuple

from masklint.config.profiles import Profile
from masklint.formats.raster import Header, Value
from masklint.measure.channels import GREY
from masklint.measure.distances import SMALL_ID_LIMIT
from masklint.measure.mask import Record
from masklint.model.sample import MaskSet, Sample
from masklint.model.scheme import Scheme, own_foreground
from masklint.storage.local import split_extension

#: The TIFF codecs that Pillow's wheels have, beyond those of every reader.
_PILLOW_CODECS = ("LZMA", "ZSTD")
_MAX_PILLOW_TIFF_BITS = 32


class Misreading(NamedTuple):
    #: Follows the framework's name.
    words: str
    #: Why writing the mask again would not help, if it would not.
    not_fixable: str = ""


def misreading(sample: Sample, scheme: Scheme, profile: Profile) -> Misreading | None:
    """Return how the framework fails to get the values that this file stores."""
    if scheme.layered:  # `extra-axis` says what is wrong with those
        return None
    if fault := _wrong_ending(sample, profile):
        return fault
    if profile.reader is None:
        return None
    record = sample.record
    if record.header.frames > 1 and record.header.traits.is_picture and not profile.volume_endings:
        return Misreading("reads only the first page of a stack", "save each page as a file")
    if _is_too_wide(record.header, profile):
        advice = "" if record.header.fits_png else "a rewrite keeps its type. Export it in 8 bits"
        return Misreading(f"cannot read a {record.header.bits}-bit TIFF", advice)
    faults = (*_decoding_faults(record, profile), *_value_faults(record, scheme, profile))
    return Misreading(faults[0]) if faults else None


def becomes_png(header: Header, profile: Profile | None) -> bool:
    """Whether this is a flat array that the framework could load only as a picture."""
    unloadable = profile is not None and bool(profile.endings) and ".npy" not in profile.endings
    return unloadable and header.format == "NPY" and header.frames == 1


def _wrong_ending(sample: Sample, profile: Profile) -> Misreading | None:
    header, ending = sample.record.header, split_extension(sample.path)[1].lower()
    flat = header.frames == 1
    if not profile.endings or ending in (profile.endings if flat else profile.volume_endings):
        return None
    if not flat and not profile.volume_endings:
        return Misreading("does not load stacks or volumes", "save each slice as a PNG")
    words = f"does not load {ending} {'masks' if flat else 'volumes'}"
    if header.kept_name:
        return Misreading(words, "fix was told to keep its name. Rename it to end in .png")
    if header.fits_png or becomes_png(header, profile):
        return Misreading(words)
    endings = profile.endings if flat else profile.volume_endings
    return Misreading(words, f"PNG cannot hold all that it does. Save it as {endings[0]} yourself")


def _is_too_wide(header: Header, profile: Profile) -> bool:
    # The OpenCV loader asks Pillow for the file's mode first.
    opened_by_pillow = header.format == "TIFF" and reader_of(header, profile) != "tifffile"
    return opened_by_pillow and header.bits > _MAX_PILLOW_TIFF_BITS


def _decoding_faults(record: Record, profile: Profile) -> Iterator[str]:
    header, reader = record.header, reader_of(record.header, profile)
    if header.format == "WEBP" and record.layout == "single" and reader == "pillow":
        yield "reads a grey WebP as three channels"
    if header.format != "TIFF" or reader == "tifffile":
        return
    if header.rare_codec and (reader == "opencv" or header.rare_codec not in _PILLOW_CODECS):
        yield f"cannot decode {header.rare_codec} inside a TIFF"
    if header.stretched_top and reader == "opencv":
        yield f"cannot read a {header.bits}-bit TIFF"
    if header.white_is_zero:
        yield "inverts a min-is-white TIFF"


def _value_faults(record: Record, scheme: Scheme, profile: Profile) -> Iterator[str]:
    header = record.header
    if profile.divides and scheme.kind == "binary":
        yield from _division_faults(record, scheme)
    elif header.stretched_top and record.tally.high and reader_of(header, profile) != "tifffile":
        stored = record.tally.high
        yield f"stretches low-bit greys: it would read {stored} as {_stretched(stored, header)}"
    if header.palette and profile.palette and header.format != "TIFF":
        yield profile.palette
    if header.grey_palette and profile.grey_palette:
        for stored, level in _palette_levels(record).items():
            if stored != level:
                yield f"{profile.grey_palette}: it would read {stored} as {level}"


def _division_faults(record: Record, scheme: Scheme) -> Iterator[str]:
    header = record.header
    if record.tally.high <= 0 or record.layout == "colour":
        return
    stored = own_foreground(record, scheme)
    loaded = _stretched(stored, header) if header.stretched_top else stored
    is_divided = header.bits == 8 or header.palette or header.stretched_top
    if is_divided and loaded != 255:
        yield f"divides 8-bit masks by 255: a foreground of {loaded:g} would not become 1.0"
    elif not is_divided and loaded != 1:
        yield f"does not divide {header.bits}-bit masks: a foreground of {loaded:g} would stay so"


def reader_of(header: Header, profile: Profile) -> str | None:
    """Return the library that decodes this file for the framework."""
    if profile.reader == "scikit-image":
        return "tifffile" if header.format == "TIFF" else "pillow"
    if profile.reader == "opencv" and header.palette:  # OpenCV cannot give a palette's ids
        return "pillow"
    return profile.reader


def _stretched(value: Value, header: Header) -> int:
    white = 255 if header.stretched_top < 255 else 65535
    return round(value * white / header.stretched_top)


def _palette_levels(record: Record) -> dict[Value, int]:
    pairs = zip(record.tally.values, record.palette_colours, strict=False)
    return {stored: colour // GREY for stored, colour in pairs}


def unsure_masks(masks: MaskSet) -> dict[str, str]:
    """Return why, for each misread mask whose labels may be the greys that it shows.

    PNG optimisers pack greys into fewer bits or a palette, file by file. Writing out the stored
    values of such a file would give its classes other ids than they have in the rest.
    """
    profile, scheme = masks.profile, masks.scheme
    if profile is None or scheme.colour or scheme.kind == "binary":
        return {}
    shown = {sample.path: _shown_greys(sample.record) for sample in masks.samples}
    if not any(shown.values()):
        return {}
    plain = {value for s in masks.samples if not shown[s.path] for value in s.record.tally.values}
    meanings: dict[Value, set[int]] = {}
    for greys in shown.values():
        for stored, grey in greys.items():
            meanings.setdefault(stored, set()).add(grey)
    unsure = {}
    for sample in masks.samples:
        greys = shown[sample.path]
        small = sample.record.header.palette and max(greys.values(), default=0) < SMALL_ID_LIMIT
        for stored, grey in greys.items():
            rival = small or len(meanings[stored]) > 1 or (grey in plain and stored not in plain)
            if stored != grey and rival and misreading(sample, scheme, profile):
                unsure[sample.path] = (
                    f"it stores {stored} and shows it as {grey}, and either may be the label. "
                    "Export it as 8-bit greyscale"
                )
    return unsure


def _shown_greys(record: Record) -> dict[Value, int]:
    """Return the grey that each value shows as, or nothing if each shows as itself."""
    header, greys = record.header, {}
    if header.stretched_top:
        greys = {value: _stretched(value, header) for value in record.tally.values}
    elif header.grey_palette:
        greys = _palette_levels(record)
    return greys if any(stored != grey for stored, grey in greys.items()) else {}
