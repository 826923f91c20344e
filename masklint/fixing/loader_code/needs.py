"""What a project's loading code needs: code that yields images with their masks, and no other."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from masklint.fixing.loader_code.operations import callee
from masklint.fixing.loader_code.project import Code, parse, read_sources
from masklint.fixing.loader_code.tracing import Budget, Function, Place, Trace, Tracer
from masklint.fixing.loader_code.values import BORROWED_EXTENSION, Value, role_of_name

_BOTH = {"image", "mask"}
_SAMPLE_METHODS = {"__getitem__", "__iter__", "__next__"}


class Evidence(NamedTuple):
    place: Place
    #: What the code does there, such as "divides the mask by 255".
    words: str


@dataclass
class Needs:
    #: Where masks are read, if any loading code was found.
    loader: Place | None = None
    #: The files that may hold some, and could not be read.
    unread: list[str] = field(default_factory=list)
    #: Why it needs a foreground of 255.
    white: Evidence | None = None
    #: Why it needs the channels that the files have.
    channels: Evidence | None = None
    #: Why it needs a mask to have its image's name.
    same_name: Evidence | None = None
    #: Why it needs masks to end in each of these.
    extensions: dict[str, Evidence] = field(default_factory=dict)


class _Unit(NamedTuple):
    """A function, a class, or the rest of a file."""

    #: Of a class, with those of its bases.
    name: str
    trace: Trace
    methods: frozenset[str] = frozenset()


def find_needs(paths: Iterable[str]) -> Needs:
    """Return what the code in these files needs."""
    sources = list(read_sources(paths))
    # Most of a project matters only if one of the few files that read pictures is a loader.
    readers, unread = parse(source for source in sources if source.reads_pictures)
    needs = _needs_of(readers)
    if needs is not None and (others := [s for s in sources if not s.reads_pictures]):
        needs = _needs_of([*readers, *parse(others)[0]])
    return replace(needs or Needs(), unread=unread)


def _needs_of(codes: Iterable[Code]) -> Needs | None:
    """Return None if there is no loading code."""
    files: dict[str, list[Code]] = defaultdict(list)
    for code in codes:
        files[code.path].append(code)
    shared = {
        node.name: (code, node)
        for cells in reversed(files.values())
        for code in cells
        for node in code.tree.body
        if isinstance(node, Function)
    }
    loaders: list[_Unit] = []
    others: list[_Unit] = []
    for cells in files.values():
        try:
            units = list(_units(cells, shared))
        except RecursionError:  # an expression of thousands of terms
            continue
        reads_images = any("image" in unit.trace.reads for unit in units)
        for unit in units:
            (loaders if _is_loader(unit, reads_images) else others).append(unit)
    if not loaders:
        return None
    needs = Needs()
    loaders.sort(key=lambda unit: not unit.methods & _SAMPLE_METHODS)  # the aptest to cite
    needs.loader = next(filter(None, (unit.trace.reads.get("mask") for unit in loaders)), None)
    for unit in (*loaders, *filter(_lists_samples, others)):
        _add_names(needs, unit.trace)
    traces = [unit.trace for unit in (*loaders, *filter(_is_transform, others))]
    indexed = next((place for unit in loaders for place in unit.trace.channels), None)
    needs.channels = indexed and Evidence(indexed, "takes one channel of the mask")
    needs.white = _need_of_white(traces, files.values())
    return needs


def _units(cells: Sequence[Code], shared: dict[str, tuple[Code, Function]]) -> Iterator[_Unit]:
    definitions = [
        (code, node)
        for code in cells
        for node in _statements(code.tree)
        if isinstance(node, Function | ast.ClassDef)
    ]
    methods = {
        id(own) for _, node in definitions if isinstance(node, ast.ClassDef) for own in node.body
    }
    plain = [(c, n) for c, n in definitions if isinstance(n, Function) and id(n) not in methods]
    # A method of a library's object may share its name with a function of another file.
    imported = {
        alias.name
        for code in cells
        for node in _statements(code.tree)
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }
    functions = {name: own for name, own in shared.items() if imported & {name, "*"} or "_" in name}
    functions |= {node.name: (code, node) for code, node in plain}
    known: dict[str, Value] = {}
    budget = Budget()
    script = Tracer(cells[0], functions, known, budget)
    for script.code in cells:
        script.run(script.code.tree.body)
    yield _Unit("", script.trace)
    for code, node in plain:
        tracer = Tracer(code, functions, dict(known), budget)
        tracer.run_function(node)
        yield _Unit(node.name, tracer.trace)
    for code, owner in definitions:
        if isinstance(owner, ast.ClassDef):
            own = {node.name: (code, node) for node in owner.body if isinstance(node, Function)}
            tracer = Tracer(code, functions | own, dict(known), budget)
            for method in sorted(own, key=lambda method: method != "__init__"):
                tracer.run_function(own[method][1])
            name = " ".join([owner.name, *map(ast.unparse, owner.bases)])
            yield _Unit(name, tracer.trace, frozenset(own))


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Yield all that is nested in a node but for expressions, which are most of a tree."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield child
            yield from _statements(child)


def _is_loader(unit: _Unit, file_reads_images: bool) -> bool:
    trace = unit.trace
    if unit.methods & _SAMPLE_METHODS:
        return "mask" in trace.reads or (trace.yields >= _BOTH and bool(trace.reads))
    if "mask" not in trace.reads or "mask" not in trace.yields:
        return False
    # tf.data and Keras code reads each with a function of its own.
    return trace.yields >= _BOTH or (role_of_name(unit.name) == "mask" and file_reads_images)


def _is_transform(unit: _Unit) -> bool:
    """Whether it hands on an image and its mask that a loader has read."""
    called = "__call__" in unit.methods or bool(unit.methods & _SAMPLE_METHODS)
    is_dataset = bool(unit.methods) and "dataset" in unit.name.lower()
    return (called and unit.trace.yields >= _BOTH) or is_dataset or unit.trace.trains


def _lists_samples(unit: _Unit) -> bool:
    """Whether it gathers the paths of masks, for a loader to read."""
    return not unit.trace.reads and any(path.role == "mask" for _, path in unit.trace.paths)


def _need_of_white(traces: Sequence[Trace], files: Iterable[list[Code]]) -> Evidence | None:
    for trace in traces:
        for place, words in trace.dependences:
            return Evidence(place, words)
    passed = next((place for trace in traces for place in trace.transforms), None)
    calls = (node for cells in files for code in cells for node in ast.walk(code.tree))
    if passed and any(isinstance(n, ast.Call) and callee(n) == "ToTensor" for n in calls):
        return Evidence(passed, "passes the mask through a transform, and the project has ToTensor")
    return None


def _add_names(needs: Needs, trace: Trace) -> None:
    masks = [(place, path) for place, path in trace.paths if path.role == "mask"]
    images = [path for _, path in trace.paths if path.role != "mask"]
    for place, path in masks:
        for extension in (
            path.extensions - {BORROWED_EXTENSION} if ".png" not in path.extensions else ()
        ):
            needs.extensions.setdefault(extension, Evidence(place, f"opens masks as {extension}"))
    # A name that gets an extension of its own on its way to the mask is only a stem.
    completed = frozenset().union(*(path.names for _, path in masks if path.extensions))
    of_images = frozenset().union(*(path.names for path in images if path.role != "other"))
    for place, path in masks:
        alike = BORROWED_EXTENSION in path.extensions or (path.names & of_images) - completed
        if alike and not needs.same_name:
            needs.same_name = Evidence(place, "gives the mask and its image the same name")
