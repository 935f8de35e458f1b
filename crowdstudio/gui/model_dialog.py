"""A model's settings, beside its convergence as it fits."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialog, QWidget

from crowdstudio.errors import CrowdStudioError
from crowdstudio.gui.session import Session
from crowdstudio.gui.widgets.basics import GAP, MARGIN, Button, Card, column, label, row, scrolled
from crowdstudio.gui.widgets.convergence import ConvergencePlot
from crowdstudio.gui.widgets.settings_form import SettingsForm
from crowdstudio.models import make_model


class ModelDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Model settings")
        self.resize(880, 520)
        self._session = session
        self._name = ""
        self.form = SettingsForm()
        self.problem = label("", "bad", wrap=True)
        self.fit_button = Button("Fit", self._fit, symbol="play", role="primary")
        self.fit_button.setDefault(True)
        self.cancel_button = Button("Cancel the fit", session.fitter.cancel)
        self._card = Card("", (scrolled(column(self.form, None, margin=2)), 1))
        plot = Card("Convergence", (ConvergencePlot(session), 1))
        defaults = Button("Defaults", lambda: self.form.edit(make_model(self._name)))
        buttons = row(
            defaults, None, Button("Close", self.close), self.cancel_button, self.fit_button
        )
        cards = row((self._card, 3), (plot, 2), gap=GAP)
        self.setLayout(column((cards, 1), self.problem, buttons, gap=GAP, margin=MARGIN))
        session.fitter.changed.connect(self._show_state)
        session.project_changed.connect(self.close)

    def showEvent(self, event: QShowEvent) -> None:
        self._name = ""
        self._show_state()

    def _show_state(self) -> None:
        model, fitter = self._session.model, self._session.fitter
        if model.name != self._name:
            self._name = model.name
            self._card.title.setText(model.title)
            self._card.title.show()
            self._card.set_note(model.summary)
            self.form.edit(model)
        self.cancel_button.setEnabled(fitter.running)
        self.problem.setText(fitter.problem)

    def _fit(self) -> None:
        try:
            model = make_model(self._name, **self.form.values())
        except CrowdStudioError as error:
            self.problem.setText(str(error))
        else:
            self._session.use_model(model)
