"""``leaflight trial``."""

from typing import Annotated

from typer import Option

from leaflight._utils.events import Tone, log
from leaflight._utils.outputs import check_output
from leaflight.cli.options.cleaning import CleanOptions
from leaflight.cli.options.common import OutputFolder, Overwrite, Seed, Without, with_groups
from leaflight.cli.options.source import Source
from leaflight.cli.output import show_answer
from leaflight.trials.options import TrialOptions
from leaflight.workflows.options import TrainOptions

_TARGET = "The column of lab values, blank where a plot was not measured; an index such as NDVI; or several."


@with_groups
def command(
    *,
    target: Annotated[str, Option("--target", "-t", metavar="COLS", help=_TARGET)],
    output: OutputFolder,
    design: TrialOptions,
    training: Annotated[TrainOptions, Without("group", "date", "test", "covariates")],
    cleaning: CleanOptions,
    source: Source,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Find which treatments differ, from the scans of all plots and the lab values of some."""
    from leaflight.report.style import drawing_on_the_side

    check_output(output, overwrite, folder=True)
    with drawing_on_the_side():
        from leaflight.report.trial.page import write_trial
        from leaflight.trials.result import TrialResult
        from leaflight.workflows.trial import trial

        spectra = source.read(target, training.trait, bands_optional=True)
        options = design.keywords() | training.settings() | cleaning.settings()
        result = trial(spectra, target, seed=seed, **options)
        write_trial(result, output, overwrite, source.inputs())
    if isinstance(result, TrialResult):
        lines = [*result.advice] or [result.detail]
        lines += [result.design] + ([] if result.plots["measured"].all() else [result.certainty])
        show_answer(result.headline, "good" if result.differ else "doubt", table="\n".join(lines))
    else:
        headlines = "\n".join(own.headline for own in result.values())
        tone: Tone = "good" if all(own.differ for own in result.values()) else "doubt"
        show_answer(headlines, tone, table=next(iter(result.values())).design)
    log.info("Wrote %s", output / "report.html")
