"""Everything that a user can set, from a config file, a flag or a keyword argument."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from masklint.formats import DEFAULT_MAX_PIXELS
from masklint.storage.paths import parent

Kind = Literal["binary", "classes", "colours", "instances", "soft"]
Encoding = Literal["0/1", "0/255"]
#: Values or hex colours, a table of them with names, or the path of a class table.
Classes = str | list[int | str] | dict[str, str]

FOREGROUNDS: dict[Encoding, int] = {"0/1": 1, "0/255": 255}
ENCODING_OF = {foreground: encoding for encoding, foreground in FOREGROUNDS.items()}
SCHEME_KEYS = ("kind", "classes", "ignore_value", "encoding")
CONFIG_VERSION = 1
DEFAULT_THRESHOLD = 128


class SetSettings(Struct, rename="kebab", kw_only=True):
    """The layout and scheme of one mask set. What is left out is inferred."""

    masks: list[str] = []
    images: list[str] = []
    kind: Kind | None = None
    classes: Classes | None = None
    ignore_value: int | None = None
    encoding: Encoding | None = None


class Choice(Struct, rename="kebab", frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What `fix` has been told for one set. It outranks the config's other settings."""

    encoding: Encoding | None = None
    keep_names: bool | None = None
    #: From the values that the set's files come with, to those that they should have.
    map: str | None = None
    #: The latest step, if `map` sums up several. Repeating a swap must not swap back.
    last_map: str | None = None
    #: The set kept its labels in alpha, which its fixed files no longer show.
    alpha_held: bool = False
    # The config's own settings, after a renumbering.
    kind: Kind | None = None
    classes: Classes | None = None
    ignore_value: int | None = None


class Declared(SetSettings, kw_only=True):
    """One set's settings, and which of them the user gave rather than `init` inferred."""

    kind_given: bool = False
    classes_given: bool = False


class FileSettings(SetSettings, rename="kebab", kw_only=True):
    """What a config file may hold. It can name no place to write: it may be a stranger's."""

    version: int = CONFIG_VERSION
    sets: dict[str, SetSettings] = {}
    choices: dict[str, Choice] = {}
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
    #: The settings that were given as flags or keyword arguments.
    flags: frozenset[str] = frozenset()

    @property
    def root(self) -> str | None:
        """The config file's folder."""
        return self.source and parent(self.source)

    def for_set(self, name: str | None, choice: Choice | None = None) -> Declared:
        """One set's settings: from flags, its choice, its table or the top level, in that order."""
        own = self.sets.get(name or "", SetSettings())
        values: dict[str, Any] = {}
        for key in SCHEME_KEYS:
            sources = (self,) if key in self.flags else (choice, own, self)
            stated = (getattr(source, key, None) for source in sources)
            values[key] = next((value for value in stated if value is not None), None)
        # `init` writes a kind beside the classes, in a set's own table.
        typed = not own.kind if own.classes else bool(self.classes)
        return Declared(**values, kind_given="kind" in self.flags, classes_given=typed)
