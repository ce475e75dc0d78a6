"""The models that users can name."""

from typing import Literal

Model = Literal["auto", "changepoint", "2p", "3ph", "3pc", "4p", "5p"]

Family = Literal[
    "linear", "changepoint", "gmr", "lssvm", "svr", "rbf", "gp",
    "forest", "extra-trees", "boosting", "mlp", "esn", "stack",
]  # fmt: skip
"""The scikit-learn families, simplest first."""
