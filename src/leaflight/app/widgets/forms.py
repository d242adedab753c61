"""Fields made from the option records that the commands use, and the library's questions beside them."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from nicegui import ui

from leaflight._utils.errors import LeaflightError
from leaflight._utils.options import OptionGroup, OptionSpec, as_list
from leaflight.app.inputs import files_among
from leaflight.app.reading import column_names, sections_sharing
from leaflight.app.runs import short_path
from leaflight.app.widgets.fields import as_typed, choice_field, switch_field, text_field
from leaflight.app.widgets.files import file_chooser
from leaflight.app.widgets.layout import box, button, callout, fold, icon_button, message, quiet
from leaflight.app.widgets.live import watch
from leaflight.app.widgets.picker import Picker, Wanted
from leaflight.app.widgets.remedies import offer_for_file, removal_buttons
from leaflight.app.wording import in_short, label_of, name_of
from leaflight.app.workspace import Workspace
from leaflight.spectra.options import CleanOptions, ReadOptions

_MOST_BUTTONS = 8
_UNCLEAR = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")  # the comma of 80,000 may mark thousands or decimals


class Form:
    """The fields of some options. Each saves its value at once, in one section of the project.

    ``labels`` names fields in place of the usual wording. ``columns`` lists the columns that fields offer,
    where they are not those of the project's spectra.
    """

    def __init__(
        self,
        workspace: Workspace,
        section: str,
        *options: type[OptionGroup] | OptionSpec,
        labels: Mapping[str, str] | None = None,
        columns: Callable[[], Sequence[str]] | None = None,
    ) -> None:
        self.workspace, self.section = workspace, section
        self._labels, self._columns = labels or {}, columns or partial(column_names, workspace)
        groups = [[option] if isinstance(option, OptionSpec) else option.specs() for option in options]
        self.specs = {spec.name: spec for group in groups for spec in group}
        if section == "train":  # its date is a role, which is kept with the spectra
            self.specs.pop("date", None)

    def fields(self, *names: str) -> None:
        """Add the fields of these options."""
        for name in names:
            self.field(name)

    def more(
        self, text: str = "More options", *, without: Iterable[str] = (), sections: Sequence[str] = ()
    ) -> None:
        """Fold away all fields but some, or all those of some of the records' sections."""
        specs = [spec for spec in self.specs.values() if not sections or spec.section in sections]
        self.fold(text, [spec.name for spec in specs if spec.name not in without])

    def fold(self, text: str, names: Sequence[str], draw: Callable[[], Any] | None = None) -> None:
        """Fold away some fields. While the fold is closed, those that have a value are listed below it."""
        section = fold(text, draw or (lambda: self.fields(*names)))
        watch(lambda: {} if section.value else self._given(names), self._list)

    def settings(self, *names: str) -> None:
        """List those of these options that have a value, where their fields are on another screen."""
        watch(lambda: self._given(names), self._list)

    def _given(self, names: Sequence[str]) -> dict[str, Any]:
        return {name: value for name in names if (value := self._stored(self.specs[name])) is not None}

    def _list(self, given: dict[str, Any]) -> None:
        for name, value in given.items():
            spec = self.specs[name]
            words = [
                short_path(item) if item in files_among({name: value}) else item for item in as_list(value)
            ]
            text = "on" if value is True else ", ".join(name_of(name, as_typed(word)) for word in words)
            with box("setting line unbroken lost" if _problem(spec, value) else "setting line unbroken"):
                ui.label(f"{self._label(name)}: {text}").classes("fill")
                icon_button("close", f"Clear {self._label(name)}", partial(self.save, name, None))

    def field(self, name: str, offers: Callable[[], Sequence[str]] | None = None, hint: bool = True) -> None:
        """Add one field. ``offers`` lists its values, in place of the record's or the project's columns."""
        spec = self.specs[name]
        if offers is None and spec.metavar in ("COL", "COLS"):
            offers = self._columns
        with box("tight"):
            if spec.kind == "file" and "|" not in spec.metavar:
                ui.label(self._label(name)).classes("strong")
                wanted: Wanted = "anything" if name == "paths" else "files" if spec.many else "file"
                file_chooser(self.workspace, self.section, name, "Choose", wanted)
            elif spec.kind == "switch":
                switch_field(self._label(name), lambda: bool(self._stored(spec)), partial(self.save, name))
            elif offers or spec.choices or spec.suggestions or spec.many:
                self._list_field(spec, offers or (lambda: spec.choices or spec.suggestions))
            else:
                self._text_field(spec)
            if hint:
                quiet(spec.help).style("font-size: 12px")

    def save(self, name: str, value: Any) -> None:
        """Save a value. One that is not valid is saved as it was typed, so that a run stops at it."""
        spec = self.specs[name]
        if isinstance(value, list) and not spec.many:
            value = ",".join(value)
        with suppress(LeaflightError):
            value = _in_usual_form(spec, value)
        for section in sections_sharing(self.workspace, self.section, name):
            self.workspace.project.choose(section, **{name: value})

    def answer(self, name: str, choice: str) -> None:
        """Save a choice that the library offered. A second workbook's sheet, say, joins the first one's."""
        spec = self.specs[name]
        adds = spec.many and not spec.commas and spec.kind != "file"
        self.save(name, [*as_list(self._stored(spec)), choice] if adds else choice)

    def _label(self, name: str) -> str:
        return self._labels.get(name) or self.specs[name].label or label_of(name)

    def _stored(self, spec: OptionSpec) -> Any:
        return self.workspace.project.get(self.section, spec.name)

    def _text_field(self, spec: OptionSpec) -> None:
        label, save = self._label(spec.name), partial(self.save, spec.name)
        control = text_field(label, partial(self._stored, spec), save, partial(_problem, spec))
        if spec.default is not None:
            control.props.update({"placeholder": str(spec.default), "stack-label": True})
        if spec.kind == "file":

            def pick(paths: list[Path]) -> None:
                save(self.workspace.project.relative(paths[0]))

            with control.add_slot("append"):
                icon_button("o_folder_open", "Choose a file", lambda: Picker(label, "file", pick))

    def _list_field(self, spec: OptionSpec, offers: Callable[[], Sequence[str]]) -> None:
        several, offered = spec.takes_several, list[str]()

        def saved() -> Any:
            value = self._stored(spec)
            items = value.split(",") if several and isinstance(value, str) else list(map(str, as_list(value)))
            return items if several else next(iter(items), None)

        def names() -> dict[str, str]:
            offered[:] = offers() or offered  # the list stays while the files are being read again
            return {value: name_of(spec.name, value) for value in [*offered, *as_list(saved())]}

        def save(value: Any) -> None:
            if spec.commas:  # "plot,date" may be typed in one go
                value = [
                    part for item in value for part in ([item] if item in offered else spec.checked(item))
                ]
            self.save(spec.name, value)

        choice_field(
            self._label(spec.name),
            names,
            saved,
            save,
            several=several,
            clearable=not several,
            typed=not spec.choices,
            problem=lambda _: _problem(spec, self._stored(spec)),
        )


def _in_usual_form(spec: OptionSpec, value: Any) -> Any:
    """Check a value as the command would, and give it as the project stores it."""
    is_plain = spec.kind == "number" and isinstance(value, str) and not _UNCLEAR.fullmatch(value)
    checked = spec.checked(value.replace(",", ".") if is_plain else value)
    if spec.many:
        return list(checked)
    if spec.kind in ("number", "count", "switch"):
        return None if checked == spec.default else checked
    return value


def _problem(spec: OptionSpec, value: Any) -> str:
    if spec.kind == "number" and _UNCLEAR.fullmatch(str(value)):
        whole, decimal = value.replace(",", ""), float(value.replace(",", "."))
        return f"Is that {whole} or {decimal:g}? Type it without a comma."
    try:
        spec.checked(value)
    except LeaflightError as error:
        return str(error)
    return ""


def question(
    error: LeaflightError, forms: Iterable[Form] = (), again: Callable[[], Any] | None = None
) -> None:
    """Show a refusal with the fields that would settle it. ``again`` repeats the work that was refused."""
    if not (forms := list(forms)):
        message("bad", "This did not work", str(error))
        return
    workspace = forms[0].workspace
    if offer_for_file(workspace, error, again):
        return
    text = in_short(error, [path for path in workspace.project.texts() if os.path.exists(path)])
    asked, choices = error.option or "", list(map(str, error.choices))
    owners = {name: form for form in reversed(forms) for name in form.specs}
    named = [name for name in owners if re.search(f"“{re.escape(label_of(name))}[”:]", text)]
    names = [name for name in dict.fromkeys([asked, *named]) if name in owners]
    has_buttons = asked in owners and 0 < len(choices) <= _MOST_BUTTONS
    buttons_suffice = has_buttons and names == [asked] and owners[asked].specs[asked].choices

    def answer(choice: str) -> None:
        owners[asked].answer(asked, choice)
        if again:
            again()

    headline = "leaflight needs your help" if names else "This did not work"
    with callout("doubt" if names else "bad", headline, text):
        if has_buttons:
            with box("line"):
                for choice in choices:
                    button(name_of(asked, choice), partial(answer, choice)).classes("bg-white")
        if buttons_suffice:
            return
        for name in names:
            owners[name].field(name, (lambda: choices) if choices and name == asked else None, hint=False)
        with box("line"):
            if names or again:  # with nothing to repeat, the press saves the field and the screen follows
                button("Go on" if names else "Try again", again, look="unelevated")
            removal_buttons(workspace, error, [form.section for form in forms])


def spectra_forms(workspace: Workspace) -> list[Form]:
    """Make the forms of reading and cleaning, about which any run on the project's spectra may ask."""
    return [Form(workspace, "read", ReadOptions), Form(workspace, "clean", CleanOptions)]
