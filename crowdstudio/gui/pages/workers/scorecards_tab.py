"""The table of all workers, beside the profile of one."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPen
from PySide6.QtWidgets import QSplitter, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from crowdstudio.analysis.scorecards import Scorecard
from crowdstudio.gui.pages.workers.findings import Findings, flag_tone, flag_words
from crowdstudio.gui.pages.workers.profile import ProfilePanel
from crowdstudio.gui.session import Session
from crowdstudio.gui.text import counted
from crowdstudio.gui.theme import color
from crowdstudio.gui.widgets.basics import GAP, Card, column
from crowdstudio.gui.widgets.table import Column, Index, Table

_QUALITY, _INTERVAL = 1, 2  # column numbers
QUALITY_TIP = "How closely their ticks follow the true labels: 1 is perfect, 0 is guessing."


class _Interval(QStyledItemDelegate):
    """A worker's quality as a dot on its interval. One scale serves all rows."""

    def __init__(self, table: Table) -> None:
        super().__init__(table)
        self._table = table
        self.cards: tuple[Scorecard, ...] = ()
        self.lowest = 0.0

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.text = ""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        card, box = self.cards[self._table.row_at(index) or 0], QRectF(option.rect)

        def at(quality: float) -> QPointF:
            share = (quality - self.lowest) / (1 - self.lowest)
            return QPointF(box.left() + 10 + share * (box.width() - 20), box.center().y())

        tone = flag_tone(card.flag) if card.flag else "yes"
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(color("border"), 1))
        painter.drawLine(at(self.lowest), at(1))
        painter.drawLine(QPointF(at(0).x(), box.top()), QPointF(at(0).x(), box.bottom()))
        painter.setPen(QPen(color(tone, 0.35), 6, c=Qt.PenCapStyle.RoundCap))
        painter.drawLine(at(card.quality_low), at(card.quality_high))
        painter.setPen(QPen(color(tone), 7, c=Qt.PenCapStyle.RoundCap))
        painter.drawPoint(at(card.quality))
        painter.restore()


class ScorecardsTab(QWidget):
    chosen = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._findings: Findings | None = None
        self.table = Table("Scorecards")
        self.table.horizontalHeader().setSortIndicator(_QUALITY, Qt.SortOrder.DescendingOrder)
        self._interval = _Interval(self.table)
        self.table.setItemDelegateForColumn(_INTERVAL, self._interval)
        self.table.chosen.connect(self.chosen)
        self.profile = ProfilePanel(session)
        self._card = Card("Workers", (self.table, 1))
        split = QSplitter(childrenCollapsible=False)
        split.addWidget(self._card)
        split.addWidget(self.profile)
        split.setSizes([1300, 800])
        self.setLayout(column(split))
        self.setContentsMargins(0, GAP, 0, 0)

    def show_findings(self, findings: Findings) -> None:
        self._findings, cards = findings, findings.cards.cards
        self._interval.cards = cards
        self._interval.lowest = min(0.0, *(card.quality_low for card in cards))
        self.table.set_columns(_columns(cards))
        flagged = len(findings.cards.flagged())
        self._card.title.setText(f"{counted(len(cards), 'worker')}, {flagged or 'none'} flagged")

    def show_worker(self, worker: int) -> None:
        if self._findings:
            self.table.choose(worker)
            self.profile.show_worker(self._findings, worker)


def _columns(cards: tuple[Scorecard, ...]) -> list[Column]:
    values = dict(zip(Scorecard._fields, zip(*cards, strict=True), strict=True))
    where_known = [
        Column("Time", values["seconds"], "{:,.0f} s", "The median time for one answer"),
        Column("Cost", values["cost"], "{:,.2f}", "What all their answers cost"),
    ]
    return [
        Column("Worker", values["worker"]),
        Column("Quality", values["quality"], "{:z.2f}", QUALITY_TIP),
        Column(
            "Likely range",
            values["quality_low"],
            tip="Where their true quality lies, 19 times in 20. The upright line is guessing.",
            text=lambda row: f"{cards[row].quality_low:z.2f} to {cards[row].quality_high:z.2f}",
            stretch=True,
        ),
        Column(
            "Flag",
            [flag_words(flag) for flag in values["flag"]],
            cell_tip=lambda row: cards[row].reason,
            tone=lambda row: flag_tone(cards[row].flag),
        ),
        Column("Answers", values["answers"], "{:,}"),
        Column("Hits", values["hit_rate"], "{:.0%}", "How often they tick a label that is there"),
        Column("False", values["false_rate"], "{:.0%}", "How often they tick one that is not"),
        Column("Tags", values["tags_per_item"], "{:.1f}", "Tags per image"),
        *(each for each in where_known if any(value is not None for value in each.values)),
    ]
