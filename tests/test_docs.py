"""The manual's examples run, its links lead somewhere, and the layers that it describes hold."""

import ast
import re
import shlex
import shutil
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import leaflight as ll
from leaflight import features
from leaflight.cli import COMMANDS, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def page_name(page):
    return page.relative_to(ROOT).as_posix()


def examples(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual") / "demo"
    with pytest.raises(SystemExit, match="0"):
        main(["demo", "-o", str(folder)])
    return folder


# The studies' own tests run the examples on their page, with smaller recipes.
WITH_EXAMPLES = [page for page in PAGES if examples(page) and page.stem != "studies"]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=page_name)
def test_examples_run(page, demo, cli, tmp_path, monkeypatch):
    shutil.copytree(demo, tmp_path / "demo")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
            continue
        for line in filter(str.strip, code.replace("\\\n", " ").splitlines()):
            program, *words = shlex.split(line, comments=True)
            words, redirected = (words[:-2], words[-1]) if ">" in words else (words, None)
            result = cli(*words)
            assert (program, result.status) == ("leaflight", 0), f"{line}\n{result.err}"
            if redirected:
                Path(redirected).write_text(result.out, "utf-8")


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert not [target for target in targets if not (page.parent / target).exists()]


def test_every_page_is_in_the_sites_menu_and_can_be_reached_from_the_first_page():
    pages = {page.relative_to(ROOT / "docs").as_posix() for page in PAGES[1:]}
    assert set(re.findall(r"[\w/-]+\.md", (ROOT / "mkdocs.yml").read_text("utf-8"))) == pages
    linked = set(re.findall(r"\]\(([^)#]+)", (ROOT / "docs/index.md").read_text("utf-8")))
    assert pages - linked == {"index.md"}


def test_the_api_reference_has_every_public_name():
    text = "".join(page.read_text("utf-8") for page in (ROOT / "docs/python").glob("*.md"))
    public = {f"{module.__name__}.{name}" for module in (ll, features) for name in module.__all__}
    assert public <= set(re.findall(r"^::: (\S+)", text, re.MULTILINE))


def test_the_manual_shows_every_command():
    text = "".join(page.read_text("utf-8") for page in PAGES[1:])
    assert not [name for name in COMMANDS if f"leaflight {name}" not in text]


def test_imports_run_one_way():
    rows = re.findall(
        r"^\| (`\w+`(?:, `\w+`)*) \|", (ROOT / "docs/architecture.md").read_text("utf-8"), re.MULTILINE
    )
    depth = {name: k for k, row in enumerate(rows) for name in re.findall(r"\w+", row)}
    source, upward = ROOT / "src/leaflight", []
    for file in source.glob("*/**/*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            ours = (
                isinstance(node, ast.ImportFrom) and not node.level and node.module.startswith("leaflight.")
            )
            if ours and depth.get(node.module.split(".")[1], 99) < depth[file.relative_to(source).parts[0]]:
                upward.append(f"{file.relative_to(source)} imports {node.module}")
    assert not upward


def test_no_files_import_each_other_in_a_circle():
    """Imports inside functions, and those for annotations alone, count too."""
    source = ROOT / "src"
    files = {
        ".".join(file.relative_to(source).with_suffix("").parts).removesuffix(".__init__"): file
        for file in source.rglob("*.py")
    }
    graph = TopologicalSorter()
    for module, file in files.items():
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                graph.add(module, *(alias.name for alias in node.names))
            elif isinstance(node, ast.ImportFrom):
                inner = [f"{node.module}.{alias.name}" for alias in node.names]
                graph.add(module, *(name if name in files else node.module for name in inner))
    order = list(graph.static_order())  # which raises an error that lists any circle
    assert order.index("leaflight.model.fitted") < order.index("leaflight.workflows.fit")
