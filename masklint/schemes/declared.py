"""Laying what the user or a class table declares over what was inferred."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from masklint.config.classes import ClassTable
from masklint.config.settings import FOREGROUNDS, Declared, Kind
from masklint.errors import MasklintError
from masklint.formats.raster import Value
from masklint.measure.distances import TOLERANCE
from masklint.measure.mask import Record
from masklint.model.scheme import (
    ENCODINGS,
    Consent,
    Scheme,
    gap,
    is_id_like,
    unknown_regions,
)
from masklint.schemes.inferred import infer_scheme, palette_conflict
from masklint.schemes.stretching import stretch_conflict
from masklint.storage.paths import name_of
from masklint.wording import some

#: A table's colour that is no further than this from a file's still names it.
_NEARLY = 8
_WHITE = 0xFFFFFF
#: The surest first. Among ids, those after the first two often name the ignore value instead.
_BACKGROUND_NAMES = ("background", "bg", "unlabeled", "unlabelled", "void", "none")


def settle_scheme(
    records: Sequence[Record], words: frozenset[str], declared: Declared, table: ClassTable | None
) -> Scheme:
    scheme = _declared_over_inferred(records, words, declared, table)
    listed = declared.classes_given and scheme.values_declared
    consent = Consent(
        binary=declared.kind_given and declared.kind == "binary",
        classes=tuple(sorted(scheme.legal)) if listed else (),
    )
    if scheme.values_declared and not scheme.colour and not is_id_like(scheme.values):
        held = {value for record in records for value in record.tally.classes}
        thin = (v for v in scheme.values if all(abs(v - own) > TOLERANCE for own in held))
        scheme = replace(scheme, thin_classes=tuple(thin))
    if scheme.kind in ("classes", "colours") and not scheme.values_declared:
        scheme = replace(scheme, stretch_conflict=stretch_conflict(records, scheme))
    return replace(scheme, consent=consent, background=_background(scheme))


def _background(scheme: Scheme) -> Value:
    if scheme.kind == "binary":
        return 0
    named = _named_background(scheme.names, scheme.colour)
    if named is not None and named in scheme.values:
        return named
    return 0 if scheme.colour and 0 in scheme.values else scheme.background


def _named_background(names: Mapping[Value, str], colour: bool) -> Value | None:
    """Return the class that is called the background, wherever it is listed."""
    by_name = {name.strip("_ ").lower(): value for value, name in names.items()}
    wanted = _BACKGROUND_NAMES if colour else _BACKGROUND_NAMES[:2]
    return next((by_name[name] for name in wanted if name in by_name), None)


def _declared_over_inferred(
    records: Sequence[Record], words: frozenset[str], declared: Declared, table: ClassTable | None
) -> Scheme:
    ignore = declared.ignore_value
    if ignore is None and table:
        ignore = table.ignore
    if declared.kind == "binary" and declared.ignore_value is not None:
        raise MasklintError("A binary set has no ignore value. Use --kind classes with it.")
    scheme = infer_scheme(records, words, declared.kind)
    if ignore is not None and not scheme.is_graded:
        kind: Kind = "colours" if scheme.colour else "classes"
        scheme = infer_scheme(records, words, "instances" if scheme.kind == "instances" else kind)
        values = tuple(sorted(scheme.legal - {ignore}))
        scheme = replace(scheme, values=values, ignore=ignore, kind_declared=bool(declared.kind))
    if scheme.kind == "binary" and declared.encoding and scheme.foreground in ENCODINGS:
        scheme = replace(scheme, values=(0, FOREGROUNDS[declared.encoding]))
    if scheme.kind in ("binary", "classes") and not declared.kind and not declared.classes:
        scheme = replace(scheme, palette_conflict=palette_conflict(records))
    # Many classes look like instances, but a framework that reads the table has none.
    instances = scheme.kind == "instances" and (declared.kind or not (table and table.binding))
    has_no_classes = scheme.is_graded or instances
    if table is None or (has_no_classes and (declared.kind or table.source)):
        return scheme

    stated = _from_table(scheme, table, declared.kind, ignore)
    if not table.source:
        return stated
    misfits = [unknown_regions(record, stated) for record in records]
    if 2 * sum(map(bool, misfits)) <= len(records) and _covers_foreground(stated, scheme):
        return stated
    return _with_names_only(scheme, stated, sorted(set().union(*misfits)))


def _from_table(
    inferred: Scheme, table: ClassTable, kind: Kind | None, ignore: Value | None
) -> Scheme:
    colour = _is_read_by_colour(inferred, table)
    listed: tuple[Value, ...] = table.colours if colour else table.ids
    names = {value: name for value, name in zip(listed, table.names, strict=True) if name}
    # Tables leave the ignore value out. A typed list means exactly what it says.
    if ignore is None and table.source and not table.binding and inferred.ignore not in listed:
        ignore = inferred.ignore
    values = tuple(sorted(set(listed) - {ignore}))
    if kind is None:
        two_tone = len(values) == 2 and values[0] == 0 and not _named_background(names, colour)
        kind = "colours" if colour else "binary" if two_tone and ignore is None else "classes"
    if kind == "binary" and (len(values) != 2 or values[0] != 0):
        raise MasklintError("A binary set has two classes, 0 and one more. Change --classes.")
    return replace(
        inferred,
        kind=kind,
        values=values,
        ignore=ignore,
        colour=colour,
        kind_declared=inferred.kind_declared or not table.source,
        values_declared=True,
        outvoted={},
        colour_map="",
        names=names,
        table_ids={value: at for at, value in enumerate(v for v in listed if v != ignore)},
        table=table.source,
    )


def _is_read_by_colour(inferred: Scheme, table: ClassTable) -> bool:
    """Whether the masks hold a table's colours, and not its ids. Greys are colours too."""
    if not table.colours or inferred.colour:
        return bool(table.colours)
    if set(inferred.values) <= set(table.ids):
        return False
    if not table.source:
        return True
    # White on black, with black listed first, means the same as 0/1 and so stays binary.
    black_is_object = _named_background(dict(zip(table.colours, table.names, strict=True)), True)
    plain = table.colours == (0, _WHITE) and not black_is_object
    return not plain and {value * _WHITE // 255 for value in inferred.values} <= set(table.colours)


def _covers_foreground(stated: Scheme, inferred: Scheme) -> bool:
    """A mostly empty 0/255 set has few files to contradict a table of 0 and 1."""
    return (
        inferred.kind != "binary"
        or (stated.colour and not inferred.colour)
        or inferred.foreground in stated.legal
    )


def _with_names_only(inferred: Scheme, stated: Scheme, unknown: list[Value]) -> Scheme:
    """The inferred scheme, with the names of the table's classes that it nearly matches."""
    matches = {}
    for value in inferred.values:
        nearest = min(stated.table_ids, key=lambda known: gap(value, known, stated.colour))
        if gap(value, nearest, stated.colour) <= (_NEARLY if stated.colour else 0):
            matches[value] = nearest
    off = [value for value in unknown if value in matches]
    if off and len(off) == len(unknown):
        example = f"{stated.label(matches[off[0]])} is {inferred.code(off[0])} in the files"
        misfit = f"the colours in {name_of(stated.table)} are slightly off: {example}"
    else:
        missing = some([inferred.code(value) for value in unknown or inferred.values[-1:]])
        misfit = f"the masks hold {missing}, which {name_of(stated.table)} does not list"
    return replace(
        inferred,
        names={value: stated.names.get(known, "") for value, known in matches.items()},
        table_ids={value: stated.table_ids[known] for value, known in matches.items()},
        table=stated.table,
        table_misfit=misfit,
    )
