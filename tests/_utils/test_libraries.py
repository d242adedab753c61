import subprocess
import sys

from support.messages import refused_as

from leaflight._utils import libraries

WITHOUT = """
import sys

class Absent:
    def find_spec(self, name, path=None, target=None):
        if name in ("jax", "jaxlib", "optax", "xgboost"):
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, Absent())
import leaflight as ll
import leaflight.learners.networks.gradients
from leaflight.evaluation.attributions import explain

leaves = ll.simulate({"cab": range(10, 70, 2)}, level="leaf", bands=range(400, 1001, 20))
model = ll.fit(leaves, "cab", method="rf(n_estimators=5)", compare="xgboost,dnn,bp-adaboost", folds=2)
final = model.evidence.final
print(explain(final.op, model.evidence.training.data, final.details["features"]).kind)
print(sorted(model.scores["method"]), len(ll.load(sys.argv[1]).bands) > 0)
"""


def test_without_jax_and_xgboost_the_rest_works_and_says_what_it_left_out(request):
    network = request.config.rootpath / "tests/fixtures/format-1/dnn.leaflight"
    done = subprocess.run([sys.executable, "-c", WITHOUT, network], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["regions", "['best index', 'plsr', 'rf(n_estimators=5)'] True"], (
        done.stderr
    )
    for method, library in (("dnn", "JAX"), ("xgboost", "XGBoost")):
        assert any(method in line and library in line for line in done.stderr.splitlines())


def test_a_mac_without_openmp_is_told_what_to_install(monkeypatch):
    def as_on_a_mac(name):
        raise ValueError("XGBoost Library (libxgboost.dylib) could not be loaded.")

    monkeypatch.setattr(libraries, "import_module", as_on_a_mac)
    monkeypatch.setattr(sys, "platform", "darwin")
    assert not libraries.is_available("xgboost")
    with refused_as(
        "missing-library", library="xgboost", naming="brew install libomp", kind=libraries.MissingLibraryError
    ):
        libraries.require("xgboost")
