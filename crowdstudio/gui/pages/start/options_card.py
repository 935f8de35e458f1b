"""The choices of an import. Each is offered only where the files give cause."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit

from crowdstudio.gui.pages.start.draft import Draft
from crowdstudio.gui.widgets.basics import Card, Choice, named
from crowdstudio.words import counted

_ENCODERS = {"dinov2": "DINOv2: best, 85 MB once", "builtin": "Built in: no download"}
_EXCLUSIVE = (None, True, False)
_SWITCHES = {
    "keep_rejected": "Work that was rejected on the platform is left out unless you keep it.",
    "gold_as_decisions": "The model learns from decisions. Truth only scores it.",
    "download": "Fetches the images from the addresses in the file, when you confirm the import.",
    "skip_broken": "Rows that cannot be read are counted in the notes.",
}


class OptionsCard(Card):
    def __init__(self, draft: Draft) -> None:
        super().__init__("Options")
        self._draft = draft
        self.labels = named(
            QLineEdit(placeholderText="cat, dog, …"),
            "More labels",
            "Labels that nobody ticked, or all of them if there are no answers yet.",
        )
        self.labels.editingFinished.connect(self.take_labels)
        self.exclusive = Choice("Labels for each item")
        self.exclusive.activated.connect(lambda place: draft.set(exclusive=_EXCLUSIVE[place]))
        self.encoder = Choice("What turns images into features", _ENCODERS.values())
        self.encoder.activated.connect(lambda place: draft.set(encoder=list(_ENCODERS)[place]))
        self._form = QFormLayout(verticalSpacing=6, horizontalSpacing=12)
        self._form.addRow("Add labels", self.labels)
        self._form.addRow("Per item", self.exclusive)
        self._form.addRow("Encoder", self.encoder)
        self.body.addLayout(self._form)
        self.switches = {field: named(QCheckBox(), field, tip) for field, tip in _SWITCHES.items()}
        for field, box in self.switches.items():
            box.clicked.connect(partial(self._on_switch, field))
            self.body.addWidget(box)

    def refresh(self) -> None:
        draft, sources, preview = self._draft, self._draft.sources, self._draft.preview
        if not self.labels.isModified():
            self.labels.setText(", ".join(sources.labels))
        detected = "As the answers show"
        if preview and preview.facts["answers"] and sources.exclusive is None and not draft.adding:
            detected = f"{'Exactly one' if preview.facts['exclusive'] else 'Any number'} (detected)"
        self.exclusive.set_options(
            ["Unchanged" if draft.adding else detected, "Exactly one label", "Any number of labels"]
        )
        self.exclusive.setCurrentIndex(_EXCLUSIVE.index(sources.exclusive))
        self.encoder.setCurrentText(_ENCODERS[sources.encoder])
        encodes = bool(sources.images or sources.download) and not sources.features
        self._form.setRowVisible(self.encoder, encodes and not draft.adding)

        rejected = preview.facts["rejected"] if preview else 0
        gold, remote = (preview.loaded.n_gold, preview.n_downloadable) if preview else (0, 0)
        self._offer("keep_rejected", rejected, f"Keep {counted(rejected, 'rejected answer')}")
        self._offer(
            "gold_as_decisions", gold, f"Turn gold on {counted(gold, 'item')} into decisions"
        )
        self._offer("download", remote, f"Download {counted(remote, 'image')} from the web")
        self._offer("skip_broken", sources.skip_broken, "Go on without broken rows")

    def take_labels(self) -> None:
        self.labels.setModified(False)
        labels = tuple(filter(None, map(str.strip, self.labels.text().split(","))))
        if labels != self._draft.sources.labels:
            self._draft.set(labels=labels)

    def _offer(self, field: str, cause: int, text: str) -> None:
        box = self.switches[field]
        box.setVisible(bool(cause))
        box.setText(text)
        box.setAccessibleName(text)
        box.setChecked(getattr(self._draft.sources, field))

    def _on_switch(self, field: str) -> None:
        self._draft.set(**{field: self.switches[field].isChecked()})
