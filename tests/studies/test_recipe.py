import pytest
from support.messages import refused_as

from leaflight.studies.loading import load_recipe
from leaflight.studies.recipe import read_recipe
from leaflight.studies.recipe_files import recipe_text, study_names

GOOD = 'title = "t"\ncompare.a = { features = ["snv"], learners = ["plsr"] }\n'


@pytest.mark.parametrize(
    ("name", "methods", "repeats"),
    [
        ("wheat-transfer", 17, 500),
        ("wheat-transformer", 16, 1),
        ("tea-stacking", 3 * (6 + 17), 1),
        ("paulownia-pls", 4 * 21 + 10, 1),
        ("maize-tdsi", 7, 1),
    ],
)
def test_the_papers_are_whole(name, methods, repeats):
    loaded = load_recipe(name)
    assert len({c.name for members in loaded.comparisons.values() for c in members} - {"default"}) == methods
    assert loaded.recipe.split.repeats == repeats and name in study_names()


@pytest.mark.parametrize(
    ("text", "key", "facts"),
    [
        ("split.fold = 3", "split.fold", {"nearest": "folds"}),
        ("split.folds = 1", "split.folds", {"naming": ["1", "2"]}),
        ("split.folds = true", "split.folds", {"naming": "True"}),
        ('split.kind = "loo"', "split.kind", {"naming": "folds, random, sorted"}),
        ('split = { kind = "sorted", repeats = 3 }', "split.repeats", {}),
        ("split.test = 0.7", "split.test", {"naming": ["0.7", "0.5"]}),
        ("compare.b.learners = []", "compare.b.learners", {"naming": "[]"}),
        ("compare.b.learners = [3]", "compare.b.learners", {"naming": "3"}),
        ("compare.b.learners.x = 3", "compare.b.learners", {"naming": "3"}),
        ("settings.savgol.window = 4", "settings.savgol", {"setting": "window"}),
        ('settings.indices.names = "mtcii"', "settings.indices", {"nearest": "MTCI"}),
        ("quick = 3", "quick", {"naming": "3"}),
        ("split = 5", "split", {"naming": "5"}),
        ("data.range = [900, 400]", "data.range", {"naming": "900"}),
        ('compare.b.features = ["snv"]', "compare.b.learners", {}),
        ('compare.b.learners = "plsr"', "compare.b.learners", {"naming": "'plsr'"}),
        ('compare.b.learners = ["pslr"]', "compare.b.learners", {"nearest": "plsr"}),
        ('compare.b.learners = ["svr(kernel=rfb)"]', "compare.b.learners", {"name": "rfb"}),
        (
            'compare.b = { learners = ["plsr"], features = ["d1+cras"] }',
            "compare.b.features",
            {"nearest": "cars"},
        ),
        ('compare.b = { learners = ["plsr"], screen = "c" }', "compare.b.screen", {"name": "c"}),
        ('compare.b = { learners = ["plsr"], design = "nowhere" }', "compare.b.design", {"name": "nowhere"}),
        ('compare."../b".learners = ["plsr"]', "compare.../b", {}),
        ("settings.pslr.folds = 3", "settings.pslr", {"nearest": "plsr"}),
        ("settings.rf.trees = 3", "settings.rf", {"naming": "trees"}),
        ("settings.svr.C = [-1]", "settings.svr", {"setting": "C"}),
        ("settings.knn.n_neighbors = [0]", "settings.knn", {"setting": "n_neighbors"}),
        ("settings.lssvm.penalty = []", "settings.lssvm", {"setting": "penalty"}),
        ("settings.xgboost.subsample = 7", "settings.xgboost", {"setting": "subsample"}),
        ("settings.dnn.epochs = 0", "settings.dnn", {"setting": "epochs"}),
        ('settings.stack1.bases = ["pslr"]', "settings.stack1", {"nearest": "plsr"}),
        ("show.pie = {}", "show.pie.kind", {"name": "pie"}),
        ("show.tests = {}", "show.tests.of", {}),
        ('show.tests = { of = "a", learners = ["rf"] }', "show.tests.learners", {"naming": "rf"}),
        ("quick.split.repeat = 2", "quick.split.repeat", {"nearest": "repeats"}),
    ],
)
def test_a_mistake_is_reported_with_its_key(recipe, text, key, facts):
    with refused_as("bad-recipe", key=key, **facts) as refusal:
        load_recipe(recipe(GOOD + text))
    assert key in str(refusal.value)


def test_broken_toml_gives_its_line():
    with refused_as("bad-recipe", naming="line 3"):
        read_recipe(GOOD + "split = = 3")


def test_quick_overrides_and_lists_its_cuts():
    recipe, cuts = read_recipe(recipe_text("wheat-transfer"), quick=True)
    assert (recipe.split.repeats, recipe.split.test) == (10, 0.2)
    assert "split.repeats = 10 (in full: 500)" in cuts


def test_settings_reach_stacks_and_yield_to_a_name(recipe):
    text = 'title = "t"\nsettings.rf = { n_estimators = 3, min_samples_leaf = 4 }\n'
    text += 'compare.a.learners = ["stack6", "rf(n_estimators=7)"]'
    stack, forest, _ = (contender.learner for contender in load_recipe(recipe(text)).comparisons["a"])
    assert (stack.bases[1].n_estimators, forest.n_estimators, forest.min_samples_leaf) == (3, 7, 4)
