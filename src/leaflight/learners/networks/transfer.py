"""Any network, pretrained on simulations and then fine-tuned on lab values."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge
from sklearn.base import clone

from leaflight._utils.errors import NotApplicableError, listing, unknown
from leaflight._utils.records import Array
from leaflight._utils.run import check_cancelled
from leaflight.core.data import Data, Fitted
from leaflight.core.settings import Count
from leaflight.learners.catalog import NETWORKS
from leaflight.learners.networks.base import (
    PLAN_SETTINGS,
    ModelInTraining,
    NetworkRegressor,
    Trainable,
    curves,
    train_models,
)
from leaflight.learners.networks.jobs import Trained, TrainingPlan
from leaflight.learners.networks.leaf_angle import adjusted_angle, adjustment_in_words, with_angle
from leaflight.learners.networks.pretraining import (
    parameters,
    pretrained,
    same_unit,
    simulable,
    without_covariates,
)
from leaflight.ops.basic import Beside, Chain, Scale, Select
from leaflight.ops.networks import Network, NetworkModel
from leaflight.physics.description import design_in_words, parameter_in_words
from leaflight.physics.design import Design
from leaflight.physics.parameters import PARAMETERS
from leaflight.spectra.level import guess_level, level_name
from leaflight.spectra.traits import TRAITS

# Batch normalisation keeps the simulations' moments: new ones would undo what the head has just learned.
_HEAD = TrainingPlan(epochs=200, rate=1e-3, plateau=10, patience=25, head_only=True, renormalise=False)
TUNINGS = {
    "none": (),
    "all": (TrainingPlan(epochs=300, rate=1e-3, decay=0.5, decay_every=50, patience=20, renormalise=False),),
    "staged": (_HEAD, replace(_HEAD, epochs=100, rate=5e-6, patience=15, head_only=False)),
}
_TRAITS = (*TRAITS, *PARAMETERS, "fcover")
# Without it, derivatives and dark bands vary far less in simulations than under any instrument.
NOISE = {"gain": 0.03, "offset": 0.005, "relative": 0.002, "additive": 0.0005}


class Transfer(Trainable):
    """Pretrain ``network`` (a name or a network regressor) at the user's bands, and tune it.

    Parameters
    ----------
    epochs, batch, rate, patience : optional
        Those of the tuning, where ``rate`` is its first stage's.
    l2, dropout, max_bands, seed : optional
        As for the network itself, in pretraining and in tuning.
    network : str or regressor
        A network's name, or a network regressor.
    tuning : {"all", "staged", "none"}
        Train all layers, or the head and then all, or apply the pretrained network as it is.
    design : str, path or dict, optional
        The simulations. By default the wide design for ``level``, with instrument noise.
    simulations, pretrain_epochs : int, optional
        The most rows to draw from the design, and the most passes over them.
    adjust_angle : bool
        Give the design one leaf angle, estimated from the training samples.
    level, trait : str, optional
        ``leaf`` or ``canopy``, and the simulated trait that the target resembles in any unit.
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> ll.method("cnn-tl(simulations=5000)").steps[-1]
    Transfer(network='cnn', simulations=5000)
    """

    network: Any = "dnn"
    tuning: str = "all"
    design: Any = None
    simulations: Annotated[int, Ge(10)] | None = None
    pretrain_epochs: Count | None = None
    adjust_angle: bool = False
    level: str | None = None
    trait: str | None = None

    def learn_many(self, parts: Sequence[Data]) -> list[Fitted]:
        self.check()
        network = self._network()
        plan = self._pretraining()
        starts = [self._start(part, network, plan) for part in parts]
        trainees = [trainee for trainee, _ in starts]
        stages: list[list[Trained]] = []
        for stage in self._tunings():
            trainees, runs = train_models(trainees, stage, self.seed)
            stages.append(runs)
        return [
            Fitted(trainee.model, details=details | _progress(runs))
            for trainee, (_, details), *runs in zip(trainees, starts, *stages, strict=True)
        ]

    def proper_name(self) -> str:
        return f"{self._network().proper_name()}, pretrained on simulated spectra"

    def takes_covariates(self) -> bool:
        return self.tuning != "none"

    def describe(self, data: Data) -> list[str]:
        network, design, hint = self._network(), self._design(data.bands_only()), self.trait or data.trait
        trait = self._simulated_trait(hint, list(parameters(design)))
        steps = ", which had passed through the same steps as the measured ones" if data.upstream else ""
        passages = [
            *network.layers_in_words(),
            design_in_words(design),
            f"The network learned {trait_in_words(trait)} from {len(design):,} of those simulated spectra"
            f"{steps}. {network.inputs_in_words(data)} {self._pretraining().in_words()}",
        ]
        if self.adjust_angle:
            passages.append(adjustment_in_words(data, design, hint))
        elif design.level == "canopy":
            passages.append("The simulations' leaf angles were not adjusted to the samples.")
        if self.tuning != "none":
            return [*passages, self._tuning_in_words(data)]
        if trait == hint and same_unit(data.y, parameters(design)[trait]):
            return [*passages, "The pretrained network was applied as it was, with no fine-tuning."]
        return [*passages, "There was no fine-tuning, but a straight line converted to the trait's unit."]

    def _tuning_in_words(self, data: Data) -> str:
        sentences = [
            "For fine-tuning on the training samples, the output layer was first moved onto the "
            "least-squares line from its answers to their lab values."
        ]
        if data.bands_only() is not data:
            sentences.append("The covariates, which cannot be simulated, joined then as a linear term.")
        for stage in self._tunings():
            layers = "the head alone was" if stage.head_only else "all layers were"
            sentences.append(stage.in_words(f"Then {layers}"))
        if self._tunings()[0].patience or self._tunings()[0].plateau:
            sentences.append("The pretrained weights were kept if no epoch beat them.")
        return " ".join(sentences)

    def _pretraining(self) -> TrainingPlan:
        network = self._network()
        plan = network.adjusted(network.pretraining, ("l2", "dropout"))
        return replace(plan, epochs=self.pretrain_epochs or plan.epochs)

    def _tunings(self) -> list[TrainingPlan]:
        """Give the plan of each stage of tuning. The setting ``rate`` is only the first's."""
        plan, stages = self._pretraining(), list[TrainingPlan]()
        for stage in TUNINGS[self.tuning]:
            stage = replace(stage, l2=plan.l2, dropout=plan.dropout, huber=plan.huber)
            settings = [name for name in PLAN_SETTINGS if name != "rate" or not stages]
            stages.append(self.adjusted(stage, settings))
        return stages

    def check(self) -> None:
        super().check()
        if self.trait and self.trait not in _TRAITS:
            raise unknown("trait", self.trait, _TRAITS)
        if self.tuning not in TUNINGS:
            raise unknown("tuning", self.tuning, TUNINGS)
        if not isinstance(self.network, NetworkRegressor) and self.network not in NETWORKS:
            raise unknown("network", self.network, NETWORKS)

    def _network(self) -> NetworkRegressor:
        named = isinstance(self.network, str)
        network = NETWORKS[self.network].build() if named else clone(self.network)
        shared = {name: getattr(self, name) for name in ("l2", "dropout", "max_bands", "seed")}
        return network.set_params(**{name: value for name, value in shared.items() if value is not None})

    def _start(
        self, whole: Data, network: NetworkRegressor, plan: TrainingPlan
    ) -> tuple[ModelInTraining, dict[str, Any]]:
        """Give the pretrained model, ready for tuning on ``whole``, and the details of how it was made."""
        check_cancelled()
        data = without_covariates(whole)
        covariates = whole.columns.names[data.X.shape[1] :]
        notes = network.notes(data.columns.take(simulable(data)[2]))
        design, hint = self._design(data), self.trait or data.trait
        details: dict[str, Any] = {}
        name = self.network if isinstance(self.network, str) else type(network).__name__
        if self.adjust_angle:
            details["leaf_angle"], labels = adjusted_angle(data, design, hint)
            design = with_angle(design, details["leaf_angle"])
            name += f" for leaves at {details['leaf_angle']:g}°"
            inputs = listing(["the spectra", *map(trait_in_words, labels)])
            notes.append(f"The leaf angle was estimated from: {inputs}.")
        typical = parameters(design)
        trait = self._simulated_trait(hint, list(typical))
        if trait != hint:
            notes.append("The target matches no simulated trait, so pretraining was on chlorophyll.")
        found = pretrained(network, plan, data, design, trait, f"{name} (seed {self.seed})")
        as_it_is = self.tuning == "none" and trait == hint and same_unit(data.y, typical[trait])
        if self.tuning == "none" and not as_it_is:
            notes.append(
                f"The target is not in the unit of {trait_in_words(trait)}, so a straight line converts it."
            )
        details |= {"pretrained_on": trait, "simulations": len(design), "notes": notes}
        details |= {"pretraining_loss": found.loss, "pretraining_held_loss": found.held_loss}
        model = found.model if as_it_is else aligned(found.model, data)
        if covariates and self.tuning == "none":
            notes.append(f"Without tuning, the network makes no use of {listing(covariates)}.")
        elif covariates:
            model = with_covariates(model, whole, len(covariates))
        return ModelInTraining(model, whole, pretrained=True), details

    def _simulated_trait(self, hint: str | None, varied: list[str]) -> str:
        """Choose the trait to pretrain on: chlorophyll stands in, unless the user chose the design."""
        trait = hint if hint and (hint in varied or self.design is not None) else "cab"
        if trait not in varied:
            raise NotApplicableError(
                f"Pretraining needs a design that varies {trait}, but this one varies {listing(varied, 30)}. "
                "Give one of those as the trait, or another design.",
                code="trait-not-varied",
            )
        return trait

    def _design(self, data: Data) -> Design:
        if self.design is None:
            design = Design.of(self._level(data)).replace(noise=NOISE)
        else:
            design = Design.of(self.design)
            if (level := self.level or data.level) and level_name(level) != design.level:
                raise NotApplicableError(
                    f"The design is for a {design.level}, but the level is {level}.", code="wrong-level"
                )
        return design.replace(rows=min(len(design), self.simulations)) if self.simulations else design

    def _level(self, data: Data) -> str:
        if level := self.level or data.level:
            return level_name(level)
        if data.upstream:
            raise NotApplicableError("Pretraining after other steps needs a level. Give leaf or canopy.")
        return guess_level(data.X, simulable(data)[0])


def trait_in_words(trait: str) -> str:
    """Name a simulated trait."""
    if trait in TRAITS:
        return TRAITS[trait].meaning
    return "the cover fraction" if trait == "fcover" else parameter_in_words(trait)


def _progress(stages: Sequence[Trained]) -> dict[str, Any]:
    """Give the losses of the tuning, and the epochs that each of its stages ran."""
    details = curves(stages) if stages else {}
    if len(stages) == 2:
        del details["epochs"]
        details |= {"epochs_of_the_head": len(stages[0].loss), "epochs_of_all_layers": len(stages[1].loss)}
    return details


def aligned(model: NetworkModel, data: Data) -> NetworkModel:
    """Move the model's output layer onto the least-squares line from its answers to the target."""
    [network] = model.networks
    target = Scale.standardising(data.y[:, None])
    answers: Array = network(model.front(data.X))
    slope = np.linalg.lstsq(answers - answers.mean(), target(data.y[:, None]))[0].item()
    output = {
        "head.out.w": slope * network.weights["head.out.w"],
        "head.out.b": slope * (network.weights["head.out.b"] - float(answers.mean())),
    }
    return NetworkModel(model.front, (replace(network, weights=network.weights | output),), target.inverse())


def with_covariates(model: NetworkModel, data: Data, count: int) -> NetworkModel:
    """Give an aligned model a linear term in the last ``count`` columns, which tuning goes on to train.

    The output layer and the new weights start at the least-squares fit, with a slight ridge on the new.
    """
    [network], columns = model.networks, data.X.shape[1]
    covariates = Select(np.arange(columns - count, columns))
    side = Chain((covariates, Scale.standardising(covariates(data.X))))
    inputs = np.hstack([network(model.front(data.X)), side(data.X)])
    ridge = np.diag([1e-9, *np.ones(count)])
    slopes = np.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ model.back.inverse()(data.y[:, None]))
    output = {name: slopes[0].item() * network.weights[name] for name in ("head.out.w", "head.out.b")}
    term = {"head.covariates.w": slopes[1:].astype(np.float32), "head.covariates.b": np.zeros(1, np.float32)}
    sizes = {"network": network.kind, "covariates": count, **network.sizes}
    extended = Network("with-covariates", sizes, network.weights | output | term)
    return NetworkModel(Beside((model.front, side)), (extended,), model.back)
