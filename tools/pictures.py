"""Follow the three tutorials in the app, on the demo's simulated data, and save their pictures.

Run it with ``make pictures``. To renew only some, name them: ``make pictures ONLY="leaves flight"``.
"""

import io
import sys
import tempfile
import zipfile
from pathlib import Path

from PIL import Image
from support.browser import User, chromium, running_app

from leaflight.demo.files import write_inputs

IMAGES = Path(__file__).parents[1] / "docs/images"
_WIDTH = 1280
_DRAWING_MS = 2000  # charts and map tiles give no sign that they are done


def picture(user: User, name: str, height: int = 720) -> None:
    """Save the top of the screen as a PNG of 256 colours."""
    page = user.page
    page.set_viewport_size({"width": _WIDTH, "height": height})
    page.mouse.move(0, 0)
    page.evaluate("document.activeElement.blur(); scrollTo(0, 0)")
    page.wait_for_timeout(_DRAWING_MS)
    image = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3).save(IMAGES / f"{name}.png", optimize=True)


def choose(user: User, button: str, path: Path) -> None:
    """Press a button that asks for a file, and give it one."""
    user.press(button)
    user.pick(path)


def leaves(user: User, demo: Path) -> None:
    """Go from leaves to a model."""
    user.go("/data")
    choose(user, "Choose spectra", demo / "leaf_scans.csv")
    user.sees("120 scans")
    user.select("Colour by", "cultivar")
    picture(user, "leaves-data")

    user.go("/lab")
    choose(user, "Choose a lab sheet", demo / "leaf_lab.xlsx")
    user.sees("Every lab row found its scans")
    user.select("Trait to predict", "chlorophyll_ug_cm2")
    picture(user, "leaves-lab")

    user.go("/model")
    user.press("Fit")
    user.sees("These spectra predict chlorophyll")
    user.page.get_by_label("Sample, the largest error first").click()
    user.page.get_by_role("option").first.click()
    picture(user, "leaves-model", 785)

    user.tab("Predict")
    user.sees("Apply a model")
    user.press("Predict")
    user.sees("for 120 samples")
    picture(user, "leaves-predict", 800)
    user.download(lambda: user.press("Excel"))


def trial(user: User, demo: Path) -> None:
    """Go from a trial to its differences."""
    user.go("/data")
    user.press("Choose spectra")
    user.pick(demo / "scans", "Use this folder")
    user.sees("400 scans")
    picture(user, "trial-data")

    user.go("/lab")
    choose(user, "Choose a lab sheet", demo / "design.csv")
    user.sees("a lab row, matched by")
    choose(user, "Add a sheet", demo / "quarter.csv")
    user.sees("matched by plot and date")
    user.select("Trait to predict", "cab")
    picture(user, "trial-lab")

    user.go("/trial")
    user.sees("These were guessed")
    user.press("Compare")
    user.sees("The treatments differed")
    picture(user, "trial-answer", 815)
    user.press("Means")
    picture(user, "trial-means", 815)


def flight(user: User, demo: Path) -> None:
    """Go from a flight to the USB stick."""
    user.go("/data")
    user.tab("Image")
    choose(user, "Choose an image", demo / "field.tif")
    user.sees("In true colour.")
    choose(user, "Choose", demo / "places.geojson")
    user.sees("Use the plots as my spectra")
    picture(user, "flight-image")
    user.press("Use the plots as my spectra")
    user.sees("30 scans")

    user.go("/lab")
    choose(user, "Choose a lab sheet", demo / "field_lab.xlsx")
    user.sees("Every scan has a lab row")
    user.select("Trait to predict", "nitrogen_kg_ha")
    user.go("/model")
    user.press("Fit")
    user.sees("These spectra predict nitrogen")

    user.go("/map")
    user.press("Next: make a map")
    user.select("What to map", "A trait, by a model")
    user.press("Make the map")
    user.sees("Open to print")
    picture(user, "flight-map", 800)

    user.tab("Zones")
    user.sees("Map to divide")
    user.select("How to set the rates", "Share out a mean rate: more on the poorer crop")
    figures = {"Mean rate": 60, "Lowest rate": 30, "Highest rate": 90, "Nitrogen in the product (%)": 27}
    for label, figure in figures.items():
        user.type(label, str(figure))
    user.type("Working width (m)", "24")
    user.press("Make zones")
    user.sees("Save for the USB stick")
    picture(user, "flight-zones")
    with zipfile.ZipFile(user.download(lambda: user.press("Save for the USB stick"))) as saved:
        assert {"zones.shp", "TASKDATA/TASKDATA.XML"} <= set(saved.namelist())


def main(names: list[str]) -> None:
    """Make the pictures of the named tutorials, or of all."""
    tutorials = {"leaves": leaves, "trial": trial, "flight": flight}
    with tempfile.TemporaryDirectory() as temporary, chromium() as browser:
        home = Path(temporary)
        write_inputs(home / "demo")
        for name in names or tutorials:
            with running_app(home / f"my-{name}") as address:
                user = User(browser, address)
                user.page.goto(address)
                user.connected()
                tutorials[name](user, home / "demo")
                assert not user.faults, user.faults


if __name__ == "__main__":
    main(sys.argv[1:])
