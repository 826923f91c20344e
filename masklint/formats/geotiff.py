"""Where a GeoTIFF lies on the ground, as GDAL reads it."""

import re
from typing import Any

from masklint.formats.raster import Affine, CrsTerms

PIXEL_SCALE, TIEPOINT, TRANSFORM, GEO_KEYS = 33550, 33922, 34264, 34735
GEO_DOUBLES, GEO_TEXT = 34736, 34737

_MODEL, _RASTER_TYPE, _GEOGRAPHIC_CRS, _PROJECTED_CRS = 1024, 1025, 2048, 3072
_CITATION, _PROJECTION, _METHOD = 3073, 3074, 3075
_PROJECTED_MODEL, _PIXEL_IS_POINT, _USER_DEFINED = 1, 2, 32767
#: The keys that define a coordinate system. Writers choose freely among those of one name.
_TERMS = {
    "datum": (2050,),
    "semi-major axis": (2057,),
    "inverse flattening": (2059,),
    "prime meridian": (2061,),
    "projection": (_METHOD,),
    "unit": (3076,),
    "first parallel": (3078,),
    "second parallel": (3079,),
    "longitude of origin": (3080, 3084, 3088, 3095),
    "latitude of origin": (3081, 3085, 3089),
    "false easting": (3082, 3086, 3090),
    "false northing": (3083, 3087, 3091),
    "scale factor": (3092, 3093),
    "azimuth": (3094,),
}
#: EPSG gives the classic geographic systems their datum's code, less 2000.
_CLASSIC_GEOGRAPHIC_CRS, _DATUM_OFFSET = range(4200, 4327), 2000
_WGS_84 = {"datum": 6326, "semi-major axis": 6378137, "inverse flattening": 298.257223563}
#: UTM's codes are one of these plus the zone. The values are each hemisphere's false northing.
_UTM_PROJECTIONS, _UTM_ON_WGS_84 = {16000: 0, 16100: 1e7}, {32600: 0, 32700: 1e7}
_UTM_ZONES, _TRANSVERSE_MERCATOR, _METRE = range(1, 61), 1, 9001
_ESRI_PROJECTION = re.compile(r'PROJECTION\["([^"]+)"')
_ESRI_PARAMETER = re.compile(r'PARAMETER\["([^"]+)",\s*(-?\d+\.?\d*(?:[eE][-+]?\d+)?)\]')

GeoKeys = dict[int, Any]
_Terms = dict[str, float | str]


def geo_keys(tags: Any) -> GeoKeys:
    """Return the GeoKeys. Each entry is a key, the tag that holds it, a count and a place."""
    directory, keys = tags.valueof(GEO_KEYS, ()), {}
    for start in range(4, len(directory) - 3, 4):
        key, holder, count, at = directory[start : start + 4]
        stored = tags.valueof(holder, ()) if holder else ()
        stored = (stored,) if isinstance(stored, int | float) else stored
        if not holder:
            keys[key] = at
        elif at < len(stored):
            keys[key] = stored[at : at + count] if holder == GEO_TEXT else stored[at]
    return keys


def affine(tags: Any, keys: GeoKeys) -> Affine | None:
    """Return the matrix from a pixel's outer corner to the ground."""
    scale, tie = tags.valueof(PIXEL_SCALE), tags.valueof(TIEPOINT)
    if scale and tie:
        across, down = scale[0], -abs(scale[1])  # GDAL takes a negative scale for a slip
        rows = (across, 0.0, tie[3] - tie[0] * across), (0.0, down, tie[4] - tie[1] * down)
    elif matrix := tags.valueof(TRANSFORM):
        rows = (matrix[0], matrix[1], matrix[3]), (matrix[4], matrix[5], matrix[7])
    else:
        return None
    shift = 0.5 if keys.get(_RASTER_TYPE) == _PIXEL_IS_POINT else 0  # it names the pixel's centre
    return tuple((x, y, origin - shift * (x + y)) for x, y, origin in rows)


def epsg_code(keys: GeoKeys) -> int | None:
    """Return None for a user-defined system, even if it is projected from one that has a code."""
    code = keys.get(_PROJECTED_CRS if _is_projected(keys) else _GEOGRAPHIC_CRS)
    return code if isinstance(code, int) and 0 < code < _USER_DEFINED else None


def crs_terms(keys: GeoKeys) -> CrsTerms:
    """Return what is known of the coordinate system without EPSG's database. Names do not count."""
    projected = _is_projected(keys)
    if not projected and _GEOGRAPHIC_CRS not in keys:
        return ()
    terms: _Terms = {"kind": "projected" if projected else "geographic"}
    if keys.get(_GEOGRAPHIC_CRS) in _CLASSIC_GEOGRAPHIC_CRS:
        terms["datum"] = keys[_GEOGRAPHIC_CRS] + _DATUM_OFFSET
    if utm := _utm_terms(keys.get(_PROJECTED_CRS), _UTM_ON_WGS_84):
        terms |= utm | _WGS_84 | {"unit": _METRE}
    terms |= _utm_terms(keys.get(_PROJECTION), _UTM_PROJECTIONS)
    for name, codes in _TERMS.items():
        if stated := [keys[key] for key in codes if keys.get(key, _USER_DEFINED) != _USER_DEFINED]:
            terms[name] = stated[0]
    if "projection" not in terms:
        terms |= _esri_terms(str(keys.get(_CITATION, "")))
    return tuple(terms.items())


def _is_projected(keys: GeoKeys) -> bool:
    return (
        keys.get(_MODEL) == _PROJECTED_MODEL
        or any(keys.get(key) for key in (_PROJECTED_CRS, _PROJECTION, _METHOD))
        or "PROJCS[" in str(keys.get(_CITATION, ""))
    )


def _utm_terms(code: object, hemispheres: dict[int, float]) -> _Terms:
    for base, northing in hemispheres.items():
        if isinstance(code, int) and code - base in _UTM_ZONES:
            return {
                "projection": _TRANSVERSE_MERCATOR,
                "longitude of origin": 6 * (code - base) - 183,
                "latitude of origin": 0,
                "false easting": 500_000,
                "false northing": northing,
                "scale factor": 0.9996,
            }
    return {}


def _esri_terms(citation: str) -> _Terms:
    """A projection that GeoTIFF has no code for, such as Mollweide's, is spelt out as text."""
    if not (projection := _ESRI_PROJECTION.search(citation)):
        return {}
    parameters = {name.lower(): float(value) for name, value in _ESRI_PARAMETER.findall(citation)}
    return {"projection": projection[1].lower(), **parameters}
