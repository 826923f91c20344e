from typing import Unpack

from masklint.api.options import Options, PathLike, Paths, run_with
from masklint.evaluation.evaluator import EvalOptions, Evaluator
from masklint.evaluation.results import Evaluation
from masklint.storage.paths import absolute


def evaluate(
    paths: Paths = (),
    predictions: PathLike | None = None,
    *,
    prediction_threshold: float | None = None,
    pooled: bool = False,
    backup_dir: PathLike | None = None,
    **options: Unpack[Options],
) -> Evaluation:
    """Score predictions against the masks, as stored and as fixed. Changes no file.

    Without `predictions`, the fixed masks stand in for them.
    """
    chosen = EvalOptions(
        absolute(predictions) if predictions else None,
        prediction_threshold,
        pooled,
        absolute(backup_dir) if backup_dir else None,
    )
    with run_with(paths, options, rules=False) as run:
        return Evaluator(run, run.discover(), chosen).evaluate()
