"""The networks in PyTorch's own layers, holding our weights, and a usual training loop for them."""

import torch
from torch import nn

torch.set_flush_denormal(True)  # as XLA does; L2 drives dead weights into slow denormal numbers


def filled(layer, **values):
    layer.load_state_dict({name: torch.tensor(value.copy()) for name, value in values.items()}, strict=False)
    return layer


def linear(w, name):
    return filled(nn.Linear(*w[f"{name}.w"].shape), weight=w[f"{name}.w"].T, bias=w[f"{name}.b"])


def convolution(w, name):
    kernel = w[f"{name}.w"].reshape(3, -1, len(w[f"{name}.b"])).T
    return filled(nn.Conv1d(kernel.shape[1], len(kernel), 3, padding=1), weight=kernel, bias=w[f"{name}.b"])


def norm(w, name):
    parts = {"weight": "gain", "bias": "b", "running_mean": "mean", "running_var": "variance"}
    return filled(
        nn.BatchNorm1d(len(w[f"{name}.b"])), **{key: w[f"{name}.{ours}"] for key, ours in parts.items()}
    )


def head(w):
    return nn.Sequential(linear(w, "head.hidden"), nn.ReLU(), linear(w, "head.out"))


def dense(w, dropout, widths, activation="relu"):
    activate = {"relu": nn.ReLU, "tanh": nn.Tanh}[activation]
    layers = [part for depth in range(len(widths)) for part in (linear(w, f"layer{depth}"), activate())]
    return nn.Sequential(*layers, nn.Dropout(dropout), linear(w, "head.out"))


class Recurrent(nn.Module):
    def __init__(self, w, cell, steps, width):
        super().__init__()
        self.steps, self.out = steps, linear(w, "head.out")
        self.cell = filled(
            cell(len(w["gates.w"]), width, batch_first=True),
            weight_ih_l0=w["gates.w"].T, weight_hh_l0=w["state.w"].T,
            bias_ih_l0=w["gates.b"], bias_hh_l0=0 * w["gates.b"],
        )  # fmt: skip
        self.cell.bias_hh_l0.requires_grad_(False)  # ours has one bias a gate

    def forward(self, X):
        return self.out(self.cell(X.reshape(len(X), self.steps, -1))[0][:, -1])


class Convolutional(nn.Module):
    """Both the small CNN and the two-branch models, told apart by the weights that they have."""

    def __init__(self, w, length=None, **_):
        super().__init__()
        self.length, self.head, self.stem = length, head(w), nn.Sequential()
        for depth in range(2):
            normalise = [norm(w, f"norm{depth}")] if length else []
            self.stem.extend([convolution(w, f"conv{depth}"), *normalise, nn.ReLU(), nn.AvgPool1d(2)])
        self.side = self.excite = self.encoder = None
        if "side.w" in w:
            self.side = nn.Sequential(linear(w, "side"), norm(w, "side_norm"), nn.ReLU())
        if "excite.w" in w:
            self.excite = nn.Sequential(linear(w, "squeeze"), nn.ReLU(), linear(w, "excite"), nn.Sigmoid())
        if "position" in w:
            self.position, self.encoder = nn.Parameter(torch.tensor(w["position"])), encoder(w)

    def forward(self, X):
        h = self.stem(X[:, None, : self.length]).transpose(1, 2)
        h = h * self.excite(h.mean(1))[:, None] if self.excite else h
        h = (self.encoder(h + self.position) if self.encoder else h).flatten(1)
        return self.head(torch.cat([h, self.side(X[:, self.length :])], 1) if self.side else h)


def encoder(w):
    layer = nn.TransformerEncoderLayer(64, 4, 128, dropout=0.0, batch_first=True)
    parts = [linear(w, name) for name in ("query", "key", "value")]
    layer.self_attn.in_proj_weight.data = torch.cat([part.weight.data for part in parts])
    layer.self_attn.in_proj_bias.data = torch.cat([part.bias.data for part in parts])
    layer.self_attn.out_proj, layer.linear1, layer.linear2 = (linear(w, n) for n in ("mix", "feed0", "feed1"))
    for ours, theirs in (("mix_norm", layer.norm1), ("feed_norm", layer.norm2)):
        filled(theirs, weight=w[f"{ours}.gain"], bias=w[f"{ours}.b"])
    return layer


def module(network, dropout=0.0):
    if network.kind == "dense":
        return dense(network.weights, dropout, **network.sizes)
    if cell := {"lstm": nn.LSTM, "gru": nn.GRU}.get(network.kind):
        return Recurrent(network.weights, cell, **network.sizes)
    return Convolutional(network.weights, **network.sizes)


def train(job, plan):
    """The best held-out loss."""
    model = module(job.network, plan.dropout)
    X, Y, held_X, held_Y = (
        torch.tensor(rows[mask]) for mask in (~job.held, job.held) for rows in (job.X, job.Y)
    )
    weights = [w for w in model.parameters() if w.requires_grad]
    groups = [
        {"params": [w for w in weights if (w.ndim > 1 and len(w) > 1) == hidden], "weight_decay": decay}
        for hidden, decay in ((True, 2 * plan.l2), (False, 0))
    ]
    adam = torch.optim.Adam(groups, fused=True)
    loss = nn.HuberLoss(delta=plan.huber) if plan.huber else nn.MSELoss()
    best, best_loss = None, float("inf")
    for rate in plan.rates():
        for group in adam.param_groups:
            group["lr"] = rate
        model.train()
        for rows in torch.randperm(len(X)).split(plan.batch) if plan.batch else [slice(None)]:
            adam.zero_grad()
            loss(model(X[rows]), Y[rows]).backward()
            adam.step()
        model.eval()
        with torch.no_grad():
            held_loss = loss(model(held_X), held_Y).item()
        if held_loss < best_loss:
            best, best_loss = {name: w.clone() for name, w in model.state_dict().items()}, held_loss
    model.load_state_dict(best)
    return best_loss
