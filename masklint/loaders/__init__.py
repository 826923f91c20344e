"""Testing a training loader: take some of its items, and judge them as the loss gets them."""

DEFAULT_SAMPLES = 64
