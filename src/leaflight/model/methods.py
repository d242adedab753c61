"""Methods by name: steps joined by ``+``, the learner last, as in ``d1+cars+plsr(max_components=10)``."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from leaflight._utils.errors import LeaflightError, listing, unknown
from leaflight._utils.options import split_names
from leaflight._utils.run import check_cancelled
from leaflight.core.data import Data, Fitted
from leaflight.core.step import Regressor, Step
from leaflight.features.catalog import STEPS
from leaflight.learners.catalog import LEARNERS
from leaflight.ops.basic import Beside, Chain, Op, Scale, Select


class Method(Regressor):
    """A pipeline that hands the groups to every step and reduces to one operation.

    Columns after the bands are covariates: they skip the feature steps and join at the learner. The
    details hold each step's own under ``steps``, and the learner's input columns as ``features``.
    """

    steps: Sequence[Step] = ()
    name: str = ""

    @property
    def named_steps(self) -> dict[str, Step]:
        """The steps by name. A name that occurs twice is numbered, as in ``d1-1`` and ``d1-2``."""
        names = [step_name(part) for part in self._parts()]
        return {
            name if names.count(name) == 1 else f"{name}-{names[: place + 1].count(name)}": step
            for place, (name, step) in enumerate(zip(names, self.steps, strict=True))
        }

    def _parts(self) -> list[str]:
        """Give each step's part of the name."""
        parts = split_names(self.name, "+")
        return parts if len(parts) == len(self.steps) else [_name_of(step) for step in self.steps]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Give the settings and, if ``deep``, those of each step as ``step__setting``."""
        params: dict[str, Any] = super().get_params(deep=False)
        if deep and isinstance(self.steps, list | tuple):
            for name, step in self.named_steps.items():
                params |= {f"{name}__{key}": value for key, value in step.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Change settings: a step's as ``cars__runs``, and the learner's also by its bare name."""
        own = {key: params.pop(key) for key in self.get_params(deep=False) if key in params}
        for key, value in own.items():
            setattr(self, key, value)
        for key, value in params.items():
            steps, parts = self.named_steps, self._parts()
            name, setting = key.split("__", 1) if "__" in key else (next(reversed(steps), ""), key)
            if name not in steps or setting not in steps[name].get_params():
                raise unknown("setting", key, [known for known in self.get_params() if "__" in known])
            before = steps[name].get_params()[setting]
            steps[name].set_params(**{setting: value})
            if setting in steps[name].settings() and repr(value) != repr(before):
                # The name says what was tuned, since reports and comparisons go by it.
                place = list(steps).index(name)
                parts[place] = _with_setting(parts[place], setting, value)
                self.name = "+".join(parts)
        return self

    def learn(self, data: Data) -> Fitted:
        return self.learn_many([data])[0]

    def learn_many(self, parts: Sequence[Data]) -> list[Fitted]:
        *transformers, learner = self.steps
        current = [part.bands_only() for part in parts]
        history: list[list[Fitted]] = []
        for step in transformers:
            history.append(step.learn_many(current))
            for k, fitted in enumerate(history[-1]):
                check_cancelled()
                current[k] = current[k].through(fitted)
        fronts = [tuple(stage[k].op for stage in history) for k in range(len(parts))]
        for k, part in enumerate(parts):
            if 0 < part.columns.n_bands < len(part.columns.names):
                fronts[k], current[k] = _with_covariates(part, current[k], fronts[k])
        history.append(learner.learn_many(current))
        results = []
        for k, last in enumerate(history[-1]):
            details = {"steps": [stage[k].details for stage in history], "features": current[k].columns}
            results.append(Fitted(Chain((*fronts[k], last.op)), last.columns, last.details | details))
        return results


def _with_covariates(raw: Data, features: Data, front: tuple[Op, ...]) -> tuple[tuple[Op, ...], Data]:
    count = raw.columns.n_bands
    standard = Scale.standardising(raw.X[:, count:])
    # Learners that do not scale would overlook a covariate, or see nothing else, in its own unit.
    weight = max(float(np.sqrt(features.X.var(axis=0).sum())) / 2, 1e-12)
    side = Chain((Select(np.arange(count, raw.X.shape[1])), Scale(standard.centre, standard.scale / weight)))
    both = Beside((Chain((Select(np.arange(count)), *front)), side))
    columns = features.columns.plus(raw.columns.names[count:])
    X = np.hstack([features.X, side(raw.X)])
    return (both,), replace(features, X=X, columns=columns, upstream=(both, raw.columns))


def method(name: str, seed: int = 0) -> Method:
    """Build the scikit-learn regressor that a method's name stands for.

    Parameters
    ----------
    name : str
        Steps joined by ``+``, the learner last, each with any settings in brackets, as in
        ``"savgol(window=11)+cars+plsr"``. The command ``leaflight methods`` lists them.
    seed : int
        The seed of each step that draws at random.

    Returns
    -------
    Method
        A regressor that takes reflectance as a fraction, in a DataFrame headed by nm. ``GridSearchCV``
        reaches a step's settings as ``cars__runs``, and the learner's also by their bare names.

    Examples
    --------
    >>> import leaflight as ll
    >>> from sklearn.model_selection import GridSearchCV
    >>> leaves = ll.simulate({"cab": range(10, 70, 2)}, level="leaf", bands=range(400, 1001, 20))
    >>> search = GridSearchCV(ll.method("log+plsr"), {"plsr__n_components": [1, 3]})
    >>> search.fit(leaves.to_frame(), leaves.samples["cab"]).best_estimator_.name
    'log+plsr(n_components=3)'
    """
    *before, last = split_names(name, "+") or [""]
    if step_name(last) in STEPS and step_name(last) not in LEARNERS:
        raise LeaflightError(
            f"The method '{name}' must end in a learner, as in '{last}+plsr'.",
            code="no-learner",
            option="method",
        )
    steps = [build_step(part, seed) for part in before] + [build_step(last, seed, learner=True)]
    return Method(steps, "+".join([*before, last]))


def as_method(given: str | Step, seed: int = 0) -> Method:
    """Make a method of its name, or of one of this package's regressors."""
    if isinstance(given, str):
        return method(given, seed)
    if not isinstance(given, Regressor):
        raise LeaflightError(
            f"A method is a name or a leaflight regressor, not {type(given).__name__}.", option="method"
        )
    given.check()
    steps, name = (given.steps, given.name) if isinstance(given, Method) else ([given], "")
    return Method(steps, name or "+".join(map(_name_of, steps)))


def build_step(
    text: str, seed: int = 0, learner: bool = False, defaults: Mapping[str, Any] | None = None
) -> Step:
    """Build and check one step from its name. Settings in the name go before ``defaults``."""
    name, written = _parse(text)
    catalog = LEARNERS if learner else STEPS
    if name not in catalog:
        raise unknown("learner" if learner else "feature step", name, catalog)
    step, settings = catalog[name].build(), {**(defaults or {}), **written}
    offered = step.settings()
    if strangers := [key for key in settings if key not in offered]:
        raise LeaflightError(
            f"{name} has no setting {listing(strangers)}. It takes: {listing(offered, 30)}.",
            code="unknown-setting",
        )
    if "seed" in offered:
        settings.setdefault("seed", seed)
    step.set_params(**settings).check()
    return step


def step_name(text: str) -> str:
    """Give a step's name without its settings."""
    return text.partition("(")[0].strip().casefold()


def _name_of(step: Step) -> str:
    """Name a step by its class and the settings that were changed."""
    name = type(step).__name__.lower()
    for key, value in step.settings().items():
        if repr(value) != repr(getattr(type(step), key, None)):
            name = _with_setting(name, key, value)
    return name


def _with_setting(text: str, key: str, value: Any) -> str:
    """Write a setting into a step's name, in place of any earlier value."""
    name, _, inside = text.partition("(")
    kept = [part for part in split_names(inside[:-1], ",") if part.partition("=")[0].strip() != key]
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    return f"{name}({', '.join([*kept, f'{key}={value!r}'])})"


def _parse(text: str) -> tuple[str, dict[str, Any]]:
    """Split a step's text into its name and settings. A bare word stands for that text."""
    try:
        call = ast.parse("step" + (re.sub(r"^[^(]*", "", text) or "()"), mode="eval").body
        if not isinstance(call, ast.Call) or call.args:
            raise ValueError
        settings = {
            str(item.arg): item.value.id if isinstance(item.value, ast.Name) else ast.literal_eval(item.value)
            for item in call.keywords
        }
    except (SyntaxError, ValueError, TypeError, RecursionError):
        raise LeaflightError(
            f"Cannot read '{text}'. Write settings as in plsr(n_components=5).", code="bad-method"
        ) from None
    words = {"true": True, "false": False}
    return step_name(text), {key: words.get(str(value), value) for key, value in settings.items()}
