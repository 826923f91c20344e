"""A linter and fixer for segmentation masks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from masklint.api.arrays import check_array as check_array
    from masklint.api.arrays import clean_array as clean_array
    from masklint.api.checking import CheckResult as CheckResult
    from masklint.api.checking import check as check
    from masklint.api.evaluating import evaluate as evaluate
    from masklint.api.fixing import fix as fix
    from masklint.api.fixing import undo as undo
    from masklint.api.loaders import check_loader as check_loader
    from masklint.errors import MasklintError as MasklintError
    from masklint.errors import RefusedError as RefusedError
    from masklint.evaluation.results import Evaluation as Evaluation
    from masklint.fixing.results import FixResult as FixResult
    from masklint.fixing.results import UndoResult as UndoResult
    from masklint.model.finding import Finding as Finding

__version__ = "0.1.0"

# Loaded on first use, so that `masklint --help` does not wait for numpy.
_MODULES = {
    "check": "api.checking",
    "check_array": "api.arrays",
    "check_loader": "api.loaders",
    "clean_array": "api.arrays",
    "evaluate": "api.evaluating",
    "fix": "api.fixing",
    "undo": "api.fixing",
    "CheckResult": "api.checking",
    "Evaluation": "evaluation.results",
    "Finding": "model.finding",
    "FixResult": "fixing.results",
    "UndoResult": "fixing.results",
    "MasklintError": "errors",
    "RefusedError": "errors",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'masklint' has no attribute {name!r}")
    return getattr(import_module(f"masklint.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*_MODULES, "__version__"]
