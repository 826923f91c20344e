"""The file formats. Each reads a header and pixels as they are stored, and writes them back."""

DEFAULT_MAX_PIXELS = 65_536 * 65_536
#: Masks are long runs of one value, so a higher level costs time and saves little.
DEFLATE_LEVEL = 3
