"""The calls and operators that read files, and those that need a mask's foreground to be 255."""

import ast
import math
import re
from collections.abc import Mapping, Sequence

from masklint.fixing.loader_code.values import Role, Value
from masklint.measure.distances import SMALL_ID_LIMIT

APPENDS = {"append", "extend", "insert"}
#: These take images with their masks on to training.
CONSUMERS = {"add", "put", "fit", "train_on_batch", "train_test_split", "TensorDataset", "savez"}
CONSUMERS |= {"zip", "izip", "from_tensor_slices"}
LISTINGS = {"listdir", "glob", "iglob", "rglob", "iterdir", "scandir", "walk", "list_files"}
_READ = re.compile(
    r"imread|imdecode|load_img|read_image|read_file|ReadImage|(default|pil)_loader|flow_from_\w+"
    r"|decode_(png|jpeg|image|bmp|gif)"
)
_OPENERS = {"Image", "PILImage", "rasterio", "rio", "nib", "nibabel", "np", "numpy"}
#: These turn 8-bit values into floats from 0 to 1.
_RESCALING = {"to_tensor", "img_as_float", "img_as_float32", "convert_image_dtype", "rgb2gray"}
_DIVISIONS = {"div", "div_", "divide", "true_divide", "floor_divide"}
_COMPARISONS = {"threshold", "inRange", "greater", "greater_equal", "equal", "gt", "ge", "eq"}
#: A cut below this may only tell 0 from the rest. A low one that is not round may be a class id.
_MIN_CUT = 10
_DIVIDES = "divides the mask by 255"


def callee(call: ast.Call) -> str:
    function = call.func
    if isinstance(function, ast.Attribute):
        return function.attr
    return function.id if isinstance(function, ast.Name) else ""


def _owner_name(call: ast.Call) -> str:
    owner = call.func.value if isinstance(call.func, ast.Attribute) else None
    return getattr(owner, "id", "") or getattr(owner, "attr", "")


def is_read(call: ast.Call) -> bool:
    name = callee(call)
    return bool(_READ.fullmatch(name)) or (
        name in ("open", "load") and _owner_name(call) in _OPENERS
    )


def reads_as_stored(call: ast.Call) -> bool:
    """OpenCV and Keras give every file the same channels, unless they are told not to."""
    spelt = ast.unparse(call)
    if _owner_name(call) in ("cv2", "cv"):
        return "UNCHANGED" in spelt or spelt.endswith("-1)")
    return callee(call) in ("open", "imread") and not re.search("gr[ae]y|mode", spelt)


def takes_channel(node: ast.Subscript) -> bool:
    """Whether it is `mask[:, :, 0]` or `mask[..., axis]`."""
    axes = [ast.unparse(axis) for axis in getattr(node.slice, "elts", ())]
    return axes[:-1] in ([":", ":"], ["..."]) and not axes[-1].endswith(("None", "newaxis"))


def takes_stem(node: ast.Subscript) -> bool:
    """Whether it is `splitext(name)[0]`, `name.split(".")[0]` or `name[:-4]`."""
    if isinstance(node.slice, ast.Slice):
        return isinstance(node.slice.upper, ast.UnaryOp)
    call = node.value
    if not isinstance(call, ast.Call) or getattr(node.slice, "value", None) != 0:
        return False
    return callee(call) in ("splitext", "split", "rsplit", "partition", "rpartition")


def to_tensor_like(call: ast.Call, options: Mapping[str, Value]) -> bool:
    """Whether it makes a transform or a generator that divides by 255."""
    scale = options.get("rescale", options.get("scale"))
    rescales = scale is not None and (
        _is_reciprocal(scale) or (callee(call) == "ToDtype" and scale.number)
    )
    return callee(call) in ("ToTensor", "ConvertImageDtype") or bool(rescales)


def _is_white(value: Value) -> bool:
    return value.number in (255, 256)


def _is_reciprocal(value: Value) -> bool:
    return value.number is not None and math.isclose(value.number, 1 / 255, rel_tol=0.01)


def _is_cut(value: Value) -> bool:
    number = value.number or 0
    return _MIN_CUT <= number <= 255 and (number >= SMALL_ID_LIMIT or number % 5 == 0)


def operator_dependence(node: ast.expr, left: Value, right: Value) -> str | None:
    """Return what an operator does to a mask, if that needs a foreground of 255."""
    mask, other = (left, right) if left.role == "mask" else (right, left)
    if mask.role != "mask" or mask.number is not None:
        return None
    if isinstance(node, ast.Compare):
        if (
            re.search("rgb|colou?r", ast.unparse(node.comparators[0]), re.I)
            and not mask.is_text
            and not other.is_text
        ):
            return "compares the mask with a colour"
        return f"compares the mask with {other.number:g}" if _is_cut(other) else None
    operator = node.op if isinstance(node, ast.BinOp) else None
    if isinstance(operator, ast.Div | ast.FloorDiv) and mask is left and _is_cut(right):
        return f"divides the mask by {right.number:g}" if (right.number or 0) >= 127 else None
    if isinstance(operator, ast.Mult) and _is_reciprocal(other):
        return _DIVIDES
    inverts = isinstance(operator, ast.Sub) and mask is right and _is_white(left)
    return "subtracts the mask from 255" if inverts else None


def call_dependence(
    call: ast.Call,
    function: Value,
    owner: Value,
    arguments: Sequence[Value],
    options: Mapping[str, Value],
    assigned: Role | None,
) -> str | None:
    """Return what a call does to a mask, if that needs a foreground of 255."""
    name, operands = callee(call), [own for own in (owner, *arguments) if own.role or own.number]
    if is_read(call):
        mask = assigned == "mask" or any(
            own.role == "mask" for own in (*operands, *options.values())
        )
        scaled = owner.divides or (name == "imread" and _owner_name(call) in ("plt", "mpimg"))
        return "reads the mask as values from 0 to 1" if mask and scaled else None
    if function.divides and not owner.divides and any(own.role == "mask" for own in arguments):
        return "passes the mask through a transform that divides by 255, as ToTensor does"
    if not operands or operands[0].role != "mask":
        return None
    if name in _DIVISIONS and any(map(_is_white, operands)):
        return _DIVIDES
    of_skimage = name in ("resize", "rescale") and _owner_name(call) in ("", "transform", "trans")
    plain_call = isinstance(call.func, ast.Name) or bool(_owner_name(call))
    if name in _RESCALING or (of_skimage and plain_call and "preserve_range" not in options):
        return f"passes the mask through {name}, which divides by 255"
    if name == "convert" and [getattr(own, "value", None) for own in call.args] == ["1"]:
        return "cuts the mask at 128"
    cuts = [own for own in operands[1:2] if _is_cut(own)] if name in _COMPARISONS else []
    return f"compares the mask with {cuts[0].number:g}" if cuts else None
