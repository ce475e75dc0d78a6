"""Turn a building's meters, bills and weather into decisions."""

from importlib import import_module
from typing import Any

from heatprint.api.audit import audit
from heatprint.api.baseline import baseline
from heatprint.api.compare import compare
from heatprint.api.demo import demo
from heatprint.api.forecast import forecast
from heatprint.api.history import history
from heatprint.api.inspect import inspect
from heatprint.api.loads import loads
from heatprint.api.monitor import monitor
from heatprint.api.peers import peers
from heatprint.api.savings import savings
from heatprint.api.uvalue import uvalue
from heatprint.core.errors import InputError
from heatprint.web.command import serve

__all__ = [
    "InputError",
    "audit",
    "baseline",
    "compare",
    "demo",
    "forecast",
    "history",
    "inspect",
    "loads",
    "monitor",
    "peers",
    "savings",
    "serve",
    "uvalue",
]

# The scikit-learn estimators and their modules, which are imported on first use as that takes a second.
_ESTIMATORS = {
    "AutoRegressor": "selection.auto_regressor",
    "C45Classifier": "rules.classifiers",
    "ChangePointRegressor": "families.change_point",
    "EchoStateNetwork": "families.networks",
    "GaussianMixtureRegressor": "families.mixture",
    "GaussianProcess": "families.gaussian_process",
    "LeastSquaresSVM": "families.least_squares_svm",
    "RadialBasisNetwork": "families.networks",
    "RipperClassifier": "rules.classifiers",
    "RuleClassifier": "rules.classifiers",
}
__all__ += list(_ESTIMATORS)


def __getattr__(name: str) -> Any:
    if name not in _ESTIMATORS:
        raise AttributeError(f"module 'heatprint' has no attribute {name!r}")
    return getattr(import_module(f"heatprint.models.{_ESTIMATORS[name]}"), name)
