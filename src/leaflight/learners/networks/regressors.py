"""The papers' networks, trained from scratch."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, Literal

from leaflight._utils.errors import LeaflightError
from leaflight._utils.words import values_in_words
from leaflight.core.data import Columns
from leaflight.core.settings import Count
from leaflight.learners.networks.base import NetworkRegressor, padded
from leaflight.learners.networks.jobs import TrainingPlan, untrained
from leaflight.ops.networks import Network

Layers = Sequence[int] | int | str


class BPNN(NetworkRegressor):
    """One tanh layer of ``width`` units: by default √(inputs + 1) + 5, counting padded inputs.

    Parameters
    ----------
    epochs, batch, rate : optional
        Passes over the samples, samples per step (0 for all), and Adam's learning rate.
    l2, dropout, patience : optional
        The weight penalty, the share of units dropped, and the epochs without gain before a stop.
    max_bands : int, optional
        More bands than this are averaged in runs of neighbours.
    seed : int
        Sets every random draw.
    width : int, optional
        The number of units.
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> ll.method("bpnn(width=8)").steps[-1]
    BPNN(width=8)
    """

    width: Count | None = None

    plan: ClassVar = TrainingPlan(epochs=1000, batch=0, rate=0.01, goal=1e-6, l2=0.01)
    bands: ClassVar = 128

    known_as = "a back-propagation neural network (Rumelhart et al. 1986)"

    def layers_in_words(self) -> list[str]:
        if self.width:
            return [f"The network had one hidden layer of {self.width} tanh units."]
        return [
            "The network had one hidden layer of √(p + 1) + 5 tanh units, where p is the number of inputs, "
            "padded with zeros to 8, 32 or a multiple of 64."
        ]

    def network(self, bands: int, others: int, seed: int) -> tuple[Network, int]:
        inputs = padded(bands + others)
        width = self.width or round((inputs + 1) ** 0.5) + 5
        return untrained("dense", inputs, seed, widths=(width,), activation="tanh"), inputs


class DNN(NetworkRegressor):
    """Full ReLU layers of ``widths`` units, with dropout after the last.

    Parameters
    ----------
    epochs, batch, rate : optional
        Passes over the samples, samples per step (0 for all), and Adam's learning rate.
    l2, dropout, patience : optional
        The weight penalty, the share of units dropped, and the epochs without gain before a stop.
    max_bands : int, optional
        More bands than this are averaged in runs of neighbours.
    seed : int
        Sets every random draw.
    widths : list of int
        The units of each layer.
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> ll.method("dnn(widths=[32, 16])").steps[-1]
    DNN(widths=[32, 16])
    """

    widths: Layers = (256, 128, 64, 32, 16)

    plan: ClassVar = TrainingPlan(epochs=500, rate=0.005, patience=30, l2=0.01, dropout=0.5)
    pretraining: ClassVar = replace(plan, epochs=30, batch=256, decay=0.98)
    bands: ClassVar = 512

    known_as = "a deep neural network"

    def layers_in_words(self) -> list[str]:
        widths = values_in_words(_layers("widths", self.widths), "and")
        return [f"The network had fully connected ReLU layers of {widths} units."]

    def check(self) -> None:
        super().check()
        _layers("widths", self.widths)

    def network(self, bands: int, others: int, seed: int) -> tuple[Network, int]:
        inputs = padded(bands + others)
        return untrained("dense", inputs, seed, widths=_layers("widths", self.widths)), inputs


class LSTM(NetworkRegressor):
    """``width`` units that read the columns in ``steps`` consecutive windows.

    Windows share their weights, and the first fade from the state before the last is read. That suits a
    signal that repeats in time, but loses what each band of a spectrum says. So by default there is one.

    Parameters
    ----------
    epochs, batch, rate : optional
        Passes over the samples, samples per step (0 for all), and Adam's learning rate.
    l2, dropout, patience : optional
        The weight penalty, the share of units dropped, and the epochs without gain before a stop.
    max_bands : int, optional
        More bands than this are averaged in runs of neighbours.
    seed : int
        Sets every random draw.
    width : int
        The number of units.
    steps : {1, 2, 4, 8}
        The number of windows.
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> ll.method("lstm(width=8)").steps[-1]
    LSTM(width=8)
    """

    width: Count = 16
    steps: Literal[1, 2, 4, 8] = 1

    kind: ClassVar = "lstm"
    plan: ClassVar = TrainingPlan(
        epochs=500, batch=0, rate=0.01, decay=0.1, decay_every=400, patience=100, l2=1e-4
    )
    bands: ClassVar = 128

    known_as = "a long short-term memory network (Hochreiter and Schmidhuber 1997)"

    def layers_in_words(self) -> list[str]:
        steps = f"in {self.steps} consecutive windows" if self.steps > 1 else "as one time step"
        return [f"One layer of {self.width} units read a sample's inputs {steps}."]

    def network(self, bands: int, others: int, seed: int) -> tuple[Network, int]:
        inputs = padded(bands + others)
        return untrained(self.kind, inputs, seed, steps=self.steps, width=self.width), inputs


class GRU(LSTM):
    """As ``LSTM``, with gated recurrent units.

    Parameters
    ----------
    epochs, batch, rate : optional
        Passes over the samples, samples per step (0 for all), and Adam's learning rate.
    l2, dropout, patience : optional
        The weight penalty, the share of units dropped, and the epochs without gain before a stop.
    max_bands : int, optional
        More bands than this are averaged in runs of neighbours.
    seed : int
        Sets every random draw.
    width : int
        The number of units.
    steps : {1, 2, 4, 8}
        The number of windows.
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> ll.method("gru(epochs=200)").steps[-1]
    GRU(epochs=200)
    """

    kind: ClassVar = "gru"
    plan: ClassVar = TrainingPlan(epochs=1000, batch=0, rate=0.01, patience=100, l2=1e-4)

    known_as = "a network of gated recurrent units (Cho et al. 2014)"


class CNN(NetworkRegressor):
    """A pooled convolution for each of ``filters``, then a full layer of ``width`` units.

    Parameters
    ----------
    epochs, batch, rate : optional
        Passes over the samples, samples per step (0 for all), and Adam's learning rate.
    l2, dropout, patience : optional
        The weight penalty, the share of units dropped, and the epochs without gain before a stop.
    max_bands : int, optional
        More bands than this are averaged in runs of neighbours.
    seed : int
        Sets every random draw.
    filters : list of int
        The filters of each convolution.
    width : int
        The number of units.
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> ll.method("cnn(filters=[4, 8])").steps[-1]
    CNN(filters=[4, 8])
    """

    filters: Layers = (8, 16)
    width: Count = 32

    plan: ClassVar = TrainingPlan(epochs=1000, rate=1e-3, patience=50, l2=1e-3)
    bands: ClassVar = 64

    known_as = "a one-dimensional convolutional neural network (LeCun et al. 1998)"

    def layers_in_words(self) -> list[str]:
        filters = values_in_words(_layers("filters", self.filters), "and")
        return [
            f"Convolutions of {filters} filters, three positions wide, were each followed by ReLU and the "
            f"mean of every two positions. A layer of {self.width} ReLU units came last."
        ]

    def check(self) -> None:
        super().check()
        _layers("filters", self.filters)

    def network(self, bands: int, others: int, seed: int) -> tuple[Network, int]:
        filters = _layers("filters", self.filters)
        pooled = 2 ** len(filters)
        inputs = pooled * -(-padded(bands + others) // pooled)
        return untrained("cnn", inputs, seed, filters=filters, width=self.width), inputs


class TwoBranch(NetworkRegressor):
    """Convolutions on the bands beside a full layer on the columns after them, such as indices.

    ``excite`` adds squeeze-and-excitation and ``attend`` a Transformer encoder. Where the columns are all
    of one kind, they all go through the convolutions.

    Parameters
    ----------
    epochs, batch, rate : optional
        Passes over the samples, samples per step (0 for all), and Adam's learning rate.
    l2, dropout, patience : optional
        The weight penalty, the share of units dropped, and the epochs without gain before a stop.
    max_bands : int, optional
        More bands than this are averaged in runs of neighbours.
    seed : int
        Sets every random draw.
    excite, attend : bool
        Which of the two parts to add.
    wavelengths, sensor : optional
        The columns' nm if ``X`` is an array, or the sensor if its headers are band names.

    Examples
    --------
    >>> import leaflight as ll
    >>> ll.method("with-indices+cnn-se").steps[-1]
    TwoBranch(attend=False, excite=True)
    """

    excite: bool = False
    attend: bool = True

    plan: ClassVar = TrainingPlan(epochs=200, rate=1e-3, plateau=10, patience=25, huber=1.0)
    pretraining: ClassVar = TrainingPlan(epochs=8, batch=64, rate=1e-3, plateau=2, patience=6, huber=1.0)
    bands: ClassVar = 52

    known_as = "a two-branch convolutional neural network (LeCun et al. 1998)"

    def layers_in_words(self) -> list[str]:
        passages = [
            "The bands passed through convolutions of 32 and 64 filters, three positions wide, each followed "
            "by batch normalisation, ReLU and the mean of every two positions. Any indices passed through 16 "
            "ReLU units with batch normalisation. A head of 64 ReLU units joined the two branches."
        ]
        if self.excite:
            passages.append(
                "The convolutions were followed by squeeze-and-excitation with a ratio of 8 (Hu et al. 2018)."
            )
        if self.attend:
            passages.append(
                "The branch of the bands ended in one Transformer encoder layer (Vaswani et al. 2017), with "
                "learned positions, four heads and 128 feed-forward units."
            )
        return passages

    def network(self, bands: int, others: int, seed: int) -> tuple[Network, int]:
        length = 4 * -(-(bands or others) // 4)  # it is halved twice
        inputs = length + (others if bands else 0)
        sizes = {"length": length, "excite": self.excite, "attend": self.attend}
        return untrained("two-branch", inputs, seed, **sizes), inputs

    def notes(self, columns: Columns) -> list[str]:
        alone = "Only the convolutional branch is used: the other needs both bands and further columns."
        return super().notes(columns) + ([] if 0 < columns.n_bands < len(columns.names) else [alone])


def _layers(name: str, sizes: Layers) -> tuple[int, ...]:
    """Read layer sizes from a list, or from ``64 32`` as typed in a method's name."""
    words = [str(size) for size in sizes] if isinstance(sizes, list | tuple) else str(sizes).split()
    if not words or not all(word.isdecimal() and int(word) for word in words):
        raise LeaflightError(
            f"{name} needs a whole number of 1 or more for each layer, but got {sizes!r}.",
            code="bad-setting",
            setting=name,
        )
    return tuple(map(int, words))
