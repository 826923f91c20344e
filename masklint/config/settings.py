"""Everything that a user can set, from a config file, a flag or a keyword argument."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

Kind = Literal["binary", "classes", "colours", "instances", "soft"]
Encoding = Literal["0/1", "0/255"]
#: Values or hex colours, a table of them with names, or the path of a class table.
Classes = str | list[int | str] | dict[str, str]

FOREGROUNDS: dict[Encoding, int] = {"0/1": 1, "0/255": 255}
CONFIG_VERSION = 1
DEFAULT_THRESHOLD = 128
DEFAULT_MAX_PIXELS = 65_536 * 65_536


class SetSettings(Struct, rename="kebab", kw_only=True):
    """The layout and scheme of one mask set. What is left out is inferred."""

    masks: list[str] = []
    images: list[str] = []
    kind: Kind | None = None
    classes: Classes | None = None
    ignore_value: int | None = None
    encoding: Encoding | None = None


class FileSettings(SetSettings, rename="kebab", kw_only=True):
    """What a config file may hold. It can name no place to write: it may be a stranger's."""

    version: int = CONFIG_VERSION
    sets: dict[str, SetSettings] = {}
    pairs: str | None = None
    splits: dict[str, str] = {}
    exclude: list[str] = []
    profile: str | None = None
    select: list[str] = []
    ignore: list[str] = []
    levels: dict[str, Literal["error", "warning"]] = {}
    rules: dict[str, dict[str, Any]] = {}
    per_path_ignores: dict[str, list[str]] = {}
    deep: bool = False
    strict: bool = False
    threshold: Annotated[int, Meta(ge=1, le=255)] = DEFAULT_THRESHOLD
    keep_names: bool | None = None
    max_pixels: Annotated[int, Meta(ge=1)] = DEFAULT_MAX_PIXELS


class Settings(FileSettings, rename="kebab", kw_only=True):
    """The settings of one run. Paths and globs are absolute."""

    jobs: Annotated[int, Meta(ge=1)] | None = None
    cache: bool = True
    cache_dir: str | None = None
    scheduler: str | None = None
    staged: bool = False
    since: str | None = None
    baseline: bool = True
    #: The config file that was read.
    source: str | None = None

    @property
    def root(self) -> str | None:
        """The config file's folder."""
        return self.source and (self.source.rpartition("/")[0] or "/")

    def for_set(self, name: str | None) -> SetSettings:
        """One set's settings, with the top-level ones as defaults."""
        own = self.sets.get(name or "", SetSettings())
        return SetSettings(
            kind=own.kind or self.kind,
            classes=own.classes or self.classes,
            ignore_value=self.ignore_value if own.ignore_value is None else own.ignore_value,
            encoding=own.encoding or self.encoding,
        )
