"""A form made from a dataclass's settings."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QWidget

from crowdstudio.data.settings import Setting, Value, settings_of
from crowdstudio.gui.widgets.basics import Choice, column, label, named, row


class SettingsForm(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.editors: dict[str, QWidget] = {}
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setVerticalSpacing(10)
        self._form.setHorizontalSpacing(14)

    def edit(self, instance: Any) -> None:
        """Show the settings of a model, a strategy or the like."""
        while self._form.rowCount():
            self._form.removeRow(0)
        self.editors = {}
        for name, setting in sorted(settings_of(instance).items(), key=lambda s: s[0] == "seed"):
            title = name.replace("_", " ").capitalize()
            editor = self._editor(setting, getattr(instance, name))
            self.editors[name] = named(editor, title, f"{name}, by default {setting.default}")
            words = label(setting.help, "muted", wrap=True)
            beside = isinstance(editor, QCheckBox)
            field = row(editor, (words, 1), gap=2) if beside else column(editor, words, gap=3)
            self._form.addRow(title, field)

    def values(self) -> dict[str, object]:
        """What is entered, as yet unchecked: pass it to `parse_settings` or `make_model`."""
        return {name: _entered(editor) for name, editor in self.editors.items()}

    def _editor(self, setting: Setting, value: Value) -> QWidget:
        if isinstance(value, bool):
            box = QCheckBox()
            box.setChecked(value)
            box.toggled.connect(self.changed)
            return box
        if setting.choices:
            choice = Choice(setting.name, setting.choices)
            choice.setCurrentText(str(value))
            choice.currentIndexChanged.connect(self.changed)
            return choice
        # Settings span many orders of magnitude, which a spin box handles badly.
        field = QLineEdit(str(value))
        field.textEdited.connect(self.changed)
        return field


def _entered(editor: QWidget) -> object:
    if isinstance(editor, QCheckBox):
        return editor.isChecked()
    if isinstance(editor, Choice):
        return editor.currentText()
    assert isinstance(editor, QLineEdit)
    return editor.text()
