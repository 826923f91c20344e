"""From the user's expression to something that yields items."""

import ast
import inspect
from collections.abc import Iterable, Mapping
from types import ModuleType
from typing import Any

from masklint.engine.user_code import explained
from masklint.errors import MasklintError, unknown_name
from masklint.wording import some


def evaluate_expression(expression: str, module: ModuleType, path: str) -> Any:
    namespace = vars(module)
    if not expression:
        datasets = [
            name
            for name, value in namespace.items()
            if hasattr(value, "__getitem__") and getattr(value, "__module__", "") == module.__name__
        ]
        example = datasets[0] if datasets else "MyDataset"
        raise MasklintError(f"Name the dataset, as in '{path}:{example}(\"data\")'.")
    try:
        tree = ast.parse(expression, "<expression>", "eval")
    except (SyntaxError, ValueError):
        raise MasklintError(
            f"{expression} is not a Python expression. Quote all of it for the shell, as in "
            f"'{path}:MyDataset(\"data\")'."
        ) from None
    head = tree.body.func if isinstance(tree.body, ast.Call) else tree.body
    with explained(f"Cannot evaluate {expression}"):
        try:
            return eval(compile(tree, "<expression>", "eval"), namespace)
        except NameError as error:
            if isinstance(head, ast.Name) and error.name == head.id:
                known = [name for name in namespace if not name.startswith("_")]
                raise unknown_name(f"name in {path}:", head.id, known) from None
            raise


def as_dataset(value: Any, name: str) -> Any:
    """Return the value, or what it makes if it is a class or a function."""
    if inspect.isclass(value) or (callable(value) and not _has_items(value)):
        if needed := _required_arguments(value):
            call = f"{name}({', '.join(f'{argument}=...' for argument in needed)})"
            raise MasklintError(f"{name} needs arguments. Write the call out: {call}")
        with explained(f"Cannot make {name}"):
            value = value()
    if isinstance(value, Mapping) and 0 not in value:
        keys = some([repr(key) for key in value])
        raise MasklintError(f"{name} is a dict ({keys}). Name one dataset in it: {name}[KEY].")
    if isinstance(value, str | bytes) or not _has_items(value):
        raise MasklintError(
            f"{name} is of type {type(value).__name__}, which has no items. "
            "Name a Dataset, a DataLoader, or any sequence or iterable of images with their masks."
        )
    return value


def _has_items(value: Any) -> bool:
    return isinstance(value, Iterable) or hasattr(value, "__getitem__")


def _required_arguments(function: Any) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # compiled code has no signature
        return []
    plain = (p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
    return [p.name for p in plain if p.default is p.empty]
