"""A page with a map on it, which prints on one sheet of A4 or US Letter."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from leaflight.report.templating import template

Table = tuple[str, Sequence[Mapping[str, Any]]]


def write_sheet(
    path: Path,
    title: str,
    subtitle: str,
    figure: bytes,
    tables: Sequence[Table] = (),
    notes: Sequence[str] = (),
    headline: str = "",
    cautions: Sequence[str] = (),
) -> None:
    """Write one HTML file, with the PNG ``figure`` in it. In print, the figure takes the room that is left.

    Each table is a caption and some rows, which have their cells by heading, as they are to be shown.
    """
    image = base64.b64encode(figure).decode()
    page = template("sheet.html").render(
        title=title,
        subtitle=subtitle,
        image=image,
        tables=tables,
        notes=notes,
        headline=headline,
        cautions=cautions,
    )
    path.write_text(page, encoding="utf-8")
