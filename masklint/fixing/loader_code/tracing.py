"""Following images and masks through one piece of code, statement by statement.

Names and folders say what is a mask. Branches are all taken, loops run once, and calls to the
project's own functions are followed a few levels down.
"""

import ast
import re
from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from masklint.fixing.loader_code.operations import (
    APPENDS,
    CONSUMERS,
    LISTINGS,
    call_dependence,
    callee,
    is_read,
    operator_dependence,
    reads_as_stored,
    takes_channel,
    takes_stem,
    to_tensor_like,
)
from masklint.fixing.loader_code.project import Code
from masklint.fixing.loader_code.values import (
    BORROWED_EXTENSION,
    UNKNOWN,
    Role,
    Value,
    merged,
    of_name,
    of_text,
    role_of_name,
)

Function = ast.FunctionDef | ast.AsyncFunctionDef
_MAX_CALL_DEPTH = 3
#: Bounds the work of following calls, which may branch at each level, for a whole file.
_MAX_FOLLOWED_LINES = 3000
_FOLDER_NAME = re.compile(r"dir|root|folder|base|^self$|^(data_?)?path$|mode|split|phase", re.I)
_JOINS = {"join", "joinpath", "format", "replace", "regex_replace", "sub", "with_suffix"}
#: `tf.image` is no image.
_LIBRARIES = {"tf", "tensorflow", "keras", "K", "torch", "skimage", "mx", "preprocessing"}
_FACTS = {"shape", "size", "ndim", "dtype", "width", "height", "mode"}
#: These give one number for a whole array, unless they are given an axis.
_SUMMARIES = {"len", "sum", "mean", "count_nonzero", "range", "isinstance"}


class Place(NamedTuple):
    path: str
    line: int
    cell: int = 0


@dataclass
class Trace:
    """What one function, class or script does."""

    #: Where it needs a foreground of 255, with what it does there.
    dependences: list[tuple[Place, str]] = field(default_factory=list)
    #: Where it passes a mask through a transform that came from outside.
    transforms: list[Place] = field(default_factory=list)
    #: Where it takes one channel of a mask that has the channels of its file.
    channels: list[Place] = field(default_factory=list)
    #: The paths that it builds or reads.
    paths: list[tuple[Place, Value]] = field(default_factory=list)
    #: Where it first reads a file of each role.
    reads: dict[Role | None, Place] = field(default_factory=dict)
    #: The roles of what it returns, yields or collects.
    yields: set[Role | None] = field(default_factory=set)
    #: It hands images and masks to training, or takes them from a loader.
    trains: bool = False


@dataclass
class Budget:
    lines: int = _MAX_FOLLOWED_LINES


class Tracer:
    def __init__(
        self,
        code: Code,
        functions: Mapping[str, tuple[Code, Function]],
        known: dict[str, Value],
        budget: Budget,
    ) -> None:
        """`known` are the values of names so far. Attributes of `self` are stored there."""
        self.trace, self.code = Trace(), code
        self._functions, self._known, self._budget = functions, known, budget
        self._names = ChainMap(known)
        self._returned: list[Value] = []
        self._depth = self._collected = 0
        #: The role of the name that the present statement assigns to.
        self._assigning: Role | None = None

    def run_function(self, function: Function, given: Mapping[str, Value] = {}) -> Value:
        """Return what the function returns."""
        arguments = function.args
        names = [argument.arg for argument in (*arguments.args, *arguments.kwonlyargs)]
        defaults = dict(zip(reversed(arguments.args), reversed(arguments.defaults), strict=False))
        own = {argument.arg: self._value(node) for argument, node in defaults.items()}
        for name in names:
            value = given.get(name) or own.get(name) or UNKNOWN
            if name == names[0] and not given and not role_of_name(name):  # `read_mask(path)`
                value = value._replace(role=role_of_name(function.name))
            fresh = name not in given and not _FOLDER_NAME.search(name) and not value.extensions
            sources = frozenset([(id(function), name)]) if fresh else value.names
            own[name] = merged([value, of_name(name)])._replace(
                role=value.role or role_of_name(name), names=sources, number=value.number
            )
        outer = self._names, self._returned
        self._names, self._returned = ChainMap(own, self._known), []
        self.run(function.body)
        returned = merged(self._returned)
        self._names, self._returned = outer
        return returned

    def run(self, statements: Sequence[ast.AST]) -> None:
        for node in statements:
            if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
                self._assignment(node)
            elif isinstance(node, ast.For | ast.AsyncFor):
                self._iterate(node.target, node.iter)
                self.run([*node.body, *node.orelse])
            elif isinstance(node, ast.withitem) and node.optional_vars:
                self._bind(node.optional_vars, self._value(node.context_expr))
            elif isinstance(node, ast.If) and self._asks_for_range(node.test):
                continue  # it copes with either encoding
            elif isinstance(node, ast.Return) and node.value:
                self._returned.append(self._yield(node.value))
            elif isinstance(node, ast.expr):
                self._value(node)
            elif not isinstance(node, Function | ast.ClassDef):
                self.run(list(ast.iter_child_nodes(node)))

    def _asks_for_range(self, test: ast.expr) -> bool:
        """Whether it is such as `mask.max() > 1`."""
        maxima = (
            n for n in ast.walk(test) if isinstance(n, ast.Call) and callee(n).endswith("max")
        )
        return any(self._value(call).role == "mask" for call in maxima)

    def _assignment(self, node: ast.Assign | ast.AnnAssign | ast.AugAssign) -> None:
        if node.value is None:
            return
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        source = node.value
        if isinstance(node, ast.AugAssign):
            source = ast.copy_location(ast.BinOp(node.target, node.op, node.value), node)
        for target in targets:
            pairs = [(target, source)]
            if isinstance(target, ast.Tuple) and isinstance(source, ast.Tuple):
                pairs = list(zip(target.elts, source.elts, strict=False))
            for own, part in pairs:
                self._assigning = role_of_name(_key(own).rpartition(".")[2])
                value = self._value(part)
                self._assigning = None
                self._bind(own, value)

    def _bind(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Tuple | ast.List):
            for position, element in enumerate(target.elts):
                names = frozenset((name, position) for name in value.names)
                self._bind(element, Value(None, names, is_text=value.is_text))
        elif isinstance(target, ast.Subscript):
            self._value(target.slice)
            self._collect(target.value, value)
        elif key := _key(target):
            named = role_of_name(key.rpartition(".")[2])
            # `img = imread(mask_path)` is a mask, whatever it is called.
            role = (
                "mask" if value.role == "mask" and named == "image" and not value.is_text else named
            )
            scope = self._known if "." in key else self._names
            scope[key] = value._replace(role=role or value.role)

    def _collect(self, container: ast.expr, value: Value) -> None:
        held = self._value(container)
        self._collected += 1
        self.trace.yields.add(held.role or value.role)
        self._note_path(container, value._replace(role=held.role or value.role))
        if key := _key(container):
            scope = self._known if "." in key else self._names
            scope[key] = merged([held, value])._replace(role=held.role or value.role)

    def _iterate(self, target: ast.expr, items: ast.expr) -> None:
        name = callee(items) if isinstance(items, ast.Call) else ""
        if isinstance(items, ast.Call) and items.args and name in ("tqdm", "enumerate", "zip"):
            parts = target.elts if isinstance(target, ast.Tuple) and name != "tqdm" else [target]
            for part, own in zip(parts[name == "enumerate" :], items.args, strict=False):
                self._iterate(part, own)
        else:
            self._bind(target, self._element(items))
            batches = re.search("loader", ast.dump(items), re.I) and isinstance(target, ast.Tuple)
            self.trace.trains |= bool(batches)

    def _element(self, items: ast.expr) -> Value:
        """Return an item of a collection. One of unknown origin may hold file names."""
        value = self._value(items)
        return value if value.names else value._replace(names=frozenset([ast.dump(items)]))

    def _yield(self, node: ast.expr) -> Value:
        parts = [node]
        if isinstance(node, ast.Tuple | ast.List | ast.Dict):
            parts = node.values if isinstance(node, ast.Dict) else node.elts
        values = [self._value(part) for part in parts]
        if self._depth == 0:
            self.trace.yields.update(value.role for value in values)
        return merged(values)

    def _place(self, node: ast.expr) -> Place:
        return Place(self.code.path, node.lineno, self.code.cell)

    def _value(self, node: ast.expr) -> Value:
        if isinstance(node, ast.Constant):
            number = node.value if isinstance(node.value, int | float) else None
            return of_text(node.value) if isinstance(node.value, str) else Value(number=number)
        if isinstance(node, ast.Name | ast.Attribute):
            return self._named(node)
        if isinstance(node, ast.Subscript):
            return self._subscript(node)
        if isinstance(node, ast.Call):
            return self._call(node)
        if isinstance(node, ast.BinOp | ast.Compare | ast.JoinedStr):
            return self._operation(node)
        if isinstance(node, ast.ListComp | ast.GeneratorExp | ast.SetComp):
            return self._comprehension(node)
        if isinstance(node, ast.Yield) and node.value:
            return self._yield(node.value)
        if isinstance(node, ast.IfExp) and self._asks_for_range(node.test):
            return self._value(node.orelse)._replace(role="mask")
        return self._composite(node)

    def _composite(self, node: ast.expr) -> Value:
        parts = [
            self._value(own) for own in ast.iter_child_nodes(node) if isinstance(own, ast.expr)
        ]
        if isinstance(node, ast.Tuple | ast.Dict) and {"image", "mask"} <= {p.role for p in parts}:
            self.trace.yields.update(("image", "mask"))  # a sample, on its way out
            for part in parts:
                self._note_path(node, part)
        numbers = {part.number for part in parts}
        is_colour = isinstance(node, ast.Tuple | ast.List) and None not in numbers and numbers
        return merged(parts)._replace(
            number=max(filter(None, numbers), default=0) if is_colour else None
        )

    def _named(self, node: ast.Name | ast.Attribute) -> Value:
        if (key := _key(node)) in self._names:
            return self._names[key]
        if isinstance(node, ast.Name):
            return UNKNOWN if node.id.istitle() else of_name(node.id)  # `Image` is no image
        if node.attr == "suffix" and not key:
            return Value(extensions=frozenset([BORROWED_EXTENSION]), is_text=True)
        if node.attr in _FACTS or _key(node.value) in _LIBRARIES:
            return UNKNOWN
        owner, own = UNKNOWN if key else self._value(node.value), of_name(node.attr)
        names = frozenset() if node.attr == "stem" else owner.names
        return merged([owner, own])._replace(role=own.role or owner.role, names=names)

    def _subscript(self, node: ast.Subscript) -> Value:
        index = self._value(node.slice)
        if takes_stem(node):
            return Value(self._value(node.value).role, is_text=True)
        if (
            takes_channel(node)
            and (array := self._value(node.value)).as_stored
            and array.role == "mask"
        ):
            self.trace.channels.append(self._place(node))
        column = [node.slice, *getattr(node.slice, "elts", ())][-1]
        if not isinstance(column, ast.Constant):
            element = self._element(node.value)._replace(number=None)
            return Value(element.role) if isinstance(node.slice, ast.Tuple) else element
        # Two columns of a table hold different names.
        whole = self._value(node.value)
        names = frozenset((name, column.value) for name in whole.names)
        return whole._replace(role=index.role or whole.role, names=names, number=None)

    def _comprehension(self, node: ast.ListComp | ast.GeneratorExp | ast.SetComp) -> Value:
        filters = []
        self._collected += 1
        for generator in node.generators:
            self._iterate(generator.target, generator.iter)
            filters += [self._value(test) for test in generator.ifs]
        value = self._value(node.elt)
        wanted = frozenset().union(*(own.extensions for own in filters))
        value = value._replace(extensions=value.extensions or wanted)
        if any(
            own.role == "mask" and own.is_text for own in filters
        ):  # it sorts one listing in two
            value = value._replace(names=frozenset([id(node)]))
        self._note_path(node, value._replace(role=self._assigning or value.role))
        self.trace.yields.add(self._assigning or value.role)
        return value

    def _operation(self, node: ast.BinOp | ast.Compare | ast.JoinedStr) -> Value:
        children = (own for own in ast.iter_child_nodes(node) if isinstance(own, ast.expr))
        parts = [self._value(own) for own in children]
        if len(parts) == 2 and (words := operator_dependence(node, *parts)):
            self.trace.dependences.append((self._place(node), words))
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div) and parts[1].number:
            return parts[0]._replace(number=parts[0].number and parts[0].number / parts[1].number)
        value = _joined(parts)
        if value.is_text and isinstance(node, ast.Compare):
            return value._replace(is_path=False)
        return value if value.is_text else Value(value.role, divides=value.divides)

    def _note_path(self, node: ast.expr, value: Value) -> None:
        if value.is_path:
            self.trace.paths.append((self._place(node), value))

    def _call(self, node: ast.Call) -> Value:
        name, place = callee(node), self._place(node)
        is_method = isinstance(node.func, ast.Attribute) and not _key(node.func)
        owner = self._value(node.func.value) if is_method else UNKNOWN  # type: ignore[attr-defined]
        target = UNKNOWN if is_method else self._value(node.func)
        arguments = [self._value(argument) for argument in node.args]
        options = {own.arg or "": self._value(own.value) for own in node.keywords}
        if name in APPENDS and isinstance(node.func, ast.Attribute) and arguments:
            self._collect(node.func.value, arguments[-1])
            return UNKNOWN
        if words := call_dependence(node, target, owner, arguments, options, self._assigning):
            self.trace.dependences.append((place, words))
        if name in self._functions and not is_read(node):
            return self._follow(name, arguments, options)
        if re.search("trans|tfm|^tf$", name, re.I) and [a.role for a in arguments] == ["mask"]:
            from_outside = target.names or _key(node.func) not in self._names
            self.trace.transforms += [place] if from_outside and not is_method else []
        if name in CONSUMERS:
            self.trace.yields.update(own.role for own in arguments)
            self.trace.trains |= name == "fit" and [a.role for a in arguments[:2]] == [
                "image",
                "mask",
            ]
        return self._result(node, owner, arguments, options)

    def _result(
        self, node: ast.Call, owner: Value, arguments: list[Value], options: dict[str, Value]
    ) -> Value:
        name = callee(node)
        if name in _JOINS:
            # What `replace` takes out is no part of the result.
            taken_out = {"replace": 0, "sub": 0, "regex_replace": 1}.get(name)
            kept = [own for at, own in enumerate(arguments) if at != taken_out]
            return _joined([owner, *kept])._replace(is_text=True)
        value = merged([owner, *arguments, *options.values()])
        if name in LISTINGS:
            value = value._replace(is_text=True, is_path=True, names=frozenset())
            role = self._assigning or value.role
            self._note_path(node, value._replace(role=role))
            # An image's name brings its extension along, which is not the code's choice for masks.
            extensions = value.extensions if role == "mask" else frozenset()
            return value._replace(names=frozenset([id(node)]), extensions=extensions)
        if is_read(node):
            role = value.role if value.role == "mask" else self._assigning or value.role
            self._note_path(node, value._replace(role=role, is_path="flow_from" not in name))
            self.trace.reads.setdefault(role, self._place(node))
            return Value(role, as_stored=reads_as_stored(node))
        if name in _SUMMARIES and not options:
            return UNKNOWN
        first = next((own.role for own in (owner, *arguments) if own.role), None)
        divides = value.divides or to_tensor_like(node, options)
        pixels = any(own.role and not own.is_text for own in (owner, *arguments[:1]))
        if pixels and not divides:
            as_stored = name != "convert" and any(own.as_stored for own in (owner, *arguments[:1]))
            return Value(first, as_stored=as_stored)
        return value._replace(role=first, divides=divides)

    def _follow(self, name: str, arguments: list[Value], options: dict[str, Value]) -> Value:
        code, function = self._functions[name]
        fallback = Value(role_of_name(name) or merged(arguments).role)
        if self._depth >= _MAX_CALL_DEPTH or self._budget.lines <= 0:
            return fallback
        self._budget.lines -= (function.end_lineno or function.lineno) - function.lineno + 1
        names = [own.arg for own in function.args.args if own.arg not in ("self", "cls")]
        given = dict(zip(names, arguments, strict=False)) | options
        if names and names[0] in given and not given[names[0]].role:
            role = role_of_name(name) or self._assigning
            given[names[0]] = given[names[0]]._replace(role=role)
        outer = self.code, self._assigning
        self.code, self._depth = code, self._depth + 1
        collected = self._collected
        value = self.run_function(function, given)
        (self.code, self._assigning), self._depth = outer, self._depth - 1
        role = value.role or fallback.role
        if self._collected > collected and not self._depth:  # it has read a whole folder
            role = self._assigning or role
            self.trace.yields.add(role)
        return value._replace(role=role)


def _joined(parts: Sequence[Value]) -> Value:
    """Return a path made of parts. The last extension is its own."""
    extensions = next((part.extensions for part in reversed(parts) if part.extensions), None)
    # The folder says whose path it is, wherever the file's name came from.
    role = merged(part for part in parts if not part.names).role or merged(parts).role
    return merged(parts)._replace(role=role, extensions=extensions or frozenset(), is_path=True)


def _key(node: ast.expr) -> str:
    """Return `mask` or `self.mask`, or nothing for any other expression."""
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        return f"self.{node.attr}" if node.value.id == "self" else ""
    return node.id if isinstance(node, ast.Name) else ""
