"""``leaflight map``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from leaflight._utils.errors import LeaflightError
from leaflight._utils.events import log
from leaflight.cli.options.common import Overwrite, Scheduler, Without, with_groups
from leaflight.cli.output import show_answer
from leaflight.spectra.options import ReadOptions
from leaflight.workflows.options import IndexOptions, MapOptions


@with_groups
def command(
    *,
    raster: Annotated[
        list[str],
        Argument(
            metavar="RASTER...",
            help="A reflectance image (GeoTIFF, ENVI, ...), or its files of one band each.",
        ),
    ],
    output: Annotated[
        Path, Option("--output", "-o", help="A .tif file. The picture, page and tables go beside it.")
    ],
    model: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A model.leaflight file. Repeat it for more traits.")
    ] = None,
    estimate: Annotated[
        bool, Option("--estimate", help="Use simulations alone, in place of a model.")
    ] = False,
    wanted: IndexOptions,
    mapping: MapOptions,
    reading: Annotated[
        ReadOptions,
        Without(
            "pattern",
            "log",
            "scans_per_sample",
            "assignments",
            "quantity",
            "every_date",
            "scan",
            "plot",
            "position",
            "factors",
            "average_over",
        ),
    ],
    target: Annotated[
        str | None,
        Option("--target", "-t", metavar="COL", help="The lab's column. Default: the trait's name."),
    ] = None,
    scheduler: Scheduler = None,
    block_size: Annotated[
        int | None, Option(min=1, metavar="PIXELS", help="Read about so many at a time.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Map traits or indices over an image: a GeoTIFF, a picture, a page to print, and a table per plot."""
    if (estimate and model) or not (estimate or model or wanted.keywords()):
        raise LeaflightError(
            "Give either --model FILE or --estimate for a trait, or --index NAME.", code="model-unclear"
        )
    if mapping.trait and not (estimate or model):
        raise LeaflightError("--trait applies to an estimate. Add --estimate.")
    keywords: dict[str, Any] = {"trait": "lai" if estimate else None}
    keywords |= wanted.keywords() | mapping.settings() | reading.keywords()

    from leaflight.workflows.map import map

    done = map(
        raster if len(raster) > 1 else raster[0],
        model,
        output,
        target=target,
        scheduler=scheduler,
        block_size=block_size,
        overwrite=overwrite,
        **keywords,
    )
    table = "" if done.plots is None else " and a table of plots"
    show_answer(done.headline, err=True)
    log.info(
        "Wrote %s, with a picture%s beside it. To look or print, open %s.", done.path, table, done.report
    )
