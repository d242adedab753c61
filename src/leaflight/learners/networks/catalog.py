"""The networks that a method's name can end in."""

from leaflight.core.catalog import Entry

_HOME = "learners.networks"


def _two_branch(letter: str, parts: str, excite: bool, attend: bool) -> Entry:
    summary = f"two-branch model {letter}: {parts} on the bands, beside any indices"
    return Entry(f"{_HOME}.regressors:TwoBranch", summary, {"excite": excite, "attend": attend})


PRETRAINABLE: dict[str, Entry] = {
    "bpnn": Entry(f"{_HOME}.regressors:BPNN", "a network with one small hidden layer"),
    "dnn": Entry(f"{_HOME}.regressors:DNN", "a network with five hidden layers"),
    "lstm": Entry(f"{_HOME}.regressors:LSTM", "long short-term memory along the spectrum"),
    "gru": Entry(f"{_HOME}.regressors:GRU", "gated recurrent units along the spectrum"),
    "cnn": Entry(f"{_HOME}.regressors:CNN", "a small convolutional network"),
    "cnn-a": _two_branch("A", "convolutions", False, False),
    "cnn-se": _two_branch("B", "convolutions and squeeze-and-excitation", True, False),
    "cnn-transformer": _two_branch("C", "convolutions and a Transformer", False, True),
    "cnn-se-transformer": _two_branch("D", "convolutions, excitation and a Transformer", True, True),
}

NETWORKS: dict[str, Entry] = {
    **PRETRAINABLE,
    "bp-adaboost": Entry(f"{_HOME}.boosting:BPAdaBoost", "ten small networks, boosted"),
    **{
        f"{name}-tl": Entry(
            f"{_HOME}.transfer:Transfer",
            f"{name}, pretrained on simulations and fine-tuned",
            {"network": name, "tuning": "staged" if name.startswith("cnn-") else "all"},
        )
        for name in PRETRAINABLE
    },
}
