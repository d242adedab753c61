"""A dialog for choosing files where they lie. A browser's own dialog would only hand over copies."""

import os
import string
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal

from nicegui import ui

from leaflight._utils.paths import expand_home, natural
from leaflight.app.project import OWN_FOLDERS, PROJECT_FILE
from leaflight.app.widgets.layout import box, button, card, dialog, icon_button, quiet
from leaflight.app.wording import counted

_MOST_LISTED = 200
Wanted = Literal["file", "files", "folder", "anything"]


class Picker:
    """Opens at once, and hands the chosen paths to ``on_pick``."""

    last_folder: Path | None = None

    def __init__(self, purpose: str, wanted: Wanted, on_pick: Callable[[list[Path]], Any]) -> None:
        self._wanted, self._on_pick = wanted, on_pick
        self._ticked: list[Path] = []
        self._folder = first_folder()
        with dialog() as self._dialog, card(purpose).classes("dialog"):
            with box("line unbroken"):
                icon_button("arrow_upward", "Go up a folder", lambda: self._open(self._folder.parent))
                self._address = ui.input("Folder, or paste a path").props("outlined dense autofocus")
                self._address.classes("fill").on("keydown.enter", self._follow_address)
            with box("line"):
                for name, place in _places().items():
                    button(name, partial(self._open, place), look="flat").props("dense")
            self._listing = ui.list().props("dense").classes("listing")
            with box("line"):
                self._hint = quiet("").classes("fill")
                button("Cancel", self._dialog.close, look="flat")
                self._confirm = button("", self._accept, look="unelevated")
        self._open(Picker.last_folder if Picker.last_folder and Picker.last_folder.is_dir() else self._folder)

    def _open(self, folder: Path) -> None:
        try:
            entries = [entry for entry in folder.iterdir() if not entry.name.startswith((".", "~$"))]
        except OSError as error:
            self._hint.text = f"Cannot open {folder}: {error.strerror}."
            return
        entries.sort(key=lambda entry: (not os.path.isdir(entry), natural(entry.name)))
        self._folder, self._ticked, self._address.value = folder, [], str(folder)
        self._listing.clear()
        with self._listing:
            for entry in entries[:_MOST_LISTED]:
                self._add_row(entry)
        unlisted = len(entries) - _MOST_LISTED
        self._hint.text = "" if entries else "This folder is empty."
        if unlisted > 0:
            self._hint.text = f"{unlisted:,} more are not listed. Paste a path to reach one."
        self._word_button()

    def _add_row(self, entry: Path) -> None:
        if os.path.isdir(entry):
            with ui.item(on_click=lambda: self._open(entry)):
                ui.icon("folder", color="primary")
                ui.label(entry.name)
        elif self._wanted == "file":
            with ui.item(on_click=lambda: self._finish([entry])):
                ui.icon("o_description")
                ui.label(entry.name)
        elif self._wanted != "folder":
            with ui.item():
                ui.checkbox(entry.name, on_change=lambda: self._tick(entry)).props("dense").classes("fill")

    def _tick(self, file: Path) -> None:
        if file in self._ticked:
            self._ticked.remove(file)
        else:
            self._ticked.append(file)
        self._word_button()

    def _word_button(self) -> None:
        whole = self._wanted in ("folder", "anything")
        idle = "Use this folder" if whole else "Use"
        self._confirm.text = f"Use {counted(len(self._ticked), 'file')}" if self._ticked else idle

    def _typed(self) -> Path:
        return self._folder / expand_home((self._address.value or "").strip().strip('"'))

    def _follow_address(self) -> None:
        if os.path.isdir(self._typed()):
            self._open(self._typed().resolve())
        else:
            self._accept()

    def _accept(self) -> None:
        path = self._typed()
        if self._ticked and path == self._folder:
            self._finish(self._ticked)
        elif self._wanted != "folder" and not os.path.exists(path):
            self._hint.text = f"There is nothing at {path}."
        elif self._wanted in ("file", "files") and path.is_dir():
            self._hint.text = "Choose a file."
        else:
            self._finish([path])

    def _finish(self, paths: list[Path]) -> None:
        Picker.last_folder = paths[0].parent
        self._on_pick(paths)
        self._dialog.close()


def first_folder() -> Path:
    """Start in the project's folder if the user keeps files there, and otherwise beside it."""
    project = Path.cwd()
    others = {entry.name for entry in project.glob("[!.]*")} - {PROJECT_FILE, *OWN_FOLDERS}
    return project if others else project.parent


def _places() -> dict[str, Path]:
    home = Path.home()
    places = {"Project": Path.cwd(), "Home": home}
    places |= {name: home / name for name in ("Desktop", "Documents", "Downloads")}
    places |= {f"{letter}:": Path(f"{letter}:/") for letter in string.ascii_uppercase[2:]}
    places["Drives"] = Path("/Volumes")
    return {name: place for name, place in places.items() if os.path.isdir(place)}
