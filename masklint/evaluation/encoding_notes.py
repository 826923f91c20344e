"""What a user should know of how the predictions were read."""

from collections.abc import Iterator, Mapping

from masklint.evaluation.encodings import Encoding
from masklint.evaluation.numberings import Numbering
from masklint.evaluation.prediction_files import Contents
from masklint.evaluation.results import SetEvaluation
from masklint.evaluation.scales import Scale
from masklint.model.scheme import Scheme
from masklint.wording import count, some


def encoding_notes(
    encoding: Encoding, scheme: Scheme, contents: Mapping[str, Contents], scored: SetEvaluation
) -> Iterator[str]:
    """`contents` are by the path of each prediction."""
    if isinstance(encoding.reading, Scale):
        yield from _scale_notes(encoding.reading, contents)
        return
    yield from _translation(encoding.reading, encoding.view == "colour", scheme)
    if new := [one.value for one in scored.per_class[len(scheme.values) :] if one.images]:
        yield (
            f"The predictions hold {some(new, 3)}, which no mask of {scored.name} has. "
            "Such a class scores 0 in each image that it is predicted in."
        )


def _scale_notes(scale: Scale, contents: Mapping[str, Contents]) -> Iterator[str]:
    faint = [path for path, held in contents.items() if held.values == (0, 1) and not held.colours]
    if faint and scale.cut >= 1:
        yield (
            f"{count(len(faint), 'prediction')}, such as {faint[0]}, hold only 0 and 1 and so "
            "count as empty. Give the folder one encoding."
        )
    if scale.colour_map and any(held.soft and not held.lossy for held in contents.values()):
        yield (
            "Probabilities come back from a colour map only to about 0.01, and not at all if each "
            "file was stretched, as `plt.imsave` does without `vmin=0, vmax=1`."
        )


def _translation(numbering: Numbering, colour: bool, scheme: Scheme) -> Iterator[str]:
    pairs = sorted(numbering.meaning.items())
    if any(value != means for value, means in pairs) and (numbering.guessed or not colour):
        spell = "#{:06x}".format if colour else str
        spelt = some([f"{spell(value)} as {scheme.code(means)}" for value, means in pairs])
        yield f"The predictions were read in other numbers than the masks: {spelt}."
