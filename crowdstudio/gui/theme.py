"""Colours, fonts and icons, light and dark."""

from dataclasses import asdict, dataclass
from functools import cache
from string import Template

import qtawesome
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from crowdstudio.shipped import RESOURCES

MODES = ("system", "light", "dark")


@dataclass(frozen=True, kw_only=True)
class Colors:
    window: str
    surface: str
    hover: str
    border: str
    outline: str
    text: str
    muted: str
    faint: str
    tint: str  # behind what is selected
    accent_text: str  # the accent, readable on a surface
    good: str
    warning: str
    bad: str
    # Blue against orange stays apart under every kind of colour blindness.
    yes: str
    no: str
    accent: str = "#3d63dd"
    accent_hover: str = "#3354c4"


LIGHT = Colors(
    window="#f4f5f8",
    surface="#ffffff",
    hover="#f0f2f6",
    border="#e3e6ec",
    outline="#d0d5de",
    text="#1b2030",
    muted="#5f6778",
    faint="#a0a7b5",
    tint="#e8eefe",
    accent_text="#3156cc",
    good="#0b7a63",
    warning="#9a6200",
    bad="#c2410c",
    yes="#3d73dd",
    no="#e07a26",
)
DARK = Colors(
    window="#14161c",
    surface="#1d2028",
    hover="#272b35",
    border="#2c303b",
    outline="#3c4250",
    text="#e8eaf0",
    muted="#9ba3b4",
    faint="#666e7f",
    tint="#253054",
    accent_text="#9db4ff",
    good="#4fd1b0",
    warning="#f0b849",
    bad="#ff9466",
    yes="#6a9bff",
    no="#f0964b",
)


class Theme(QObject):
    """The colours in force. Widgets that paint themselves read `colors` each time they paint."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.colors = LIGHT
        self.mode = "system"
        self._installed = False

    @property
    def dark(self) -> bool:
        return self.colors is DARK

    def apply(self, mode: str) -> None:
        """Dress the application in one of `MODES`."""
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        self.mode = mode
        system_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
        colors = DARK if mode == "dark" or (mode == "system" and system_dark) else LIGHT
        if not self._installed:
            self._install(app)
        elif colors is self.colors:
            return
        self.colors = colors
        app.setPalette(_palette(colors))
        self.changed.emit()

    def style_sheet(self) -> str:
        """For the main window. On the application, it would restyle widgets at every nesting."""
        sheet = Template((RESOURCES / "style.qss").read_text(encoding="utf-8"))
        return sheet.substitute(asdict(self.colors), icons=(RESOURCES / "icons").as_posix())

    def _install(self, app: QApplication) -> None:
        self._installed = True
        app.setStyle("Fusion")
        app.setWindowIcon(QIcon(str(RESOURCES / "icons" / "crowdstudio.svg")))
        # One shipped font means that a layout which fits here fits everywhere.
        for path in sorted((RESOURCES / "fonts").glob("*.otf")):
            QFontDatabase.addApplicationFont(str(path))
        font = QFont("Inter")
        font.setPixelSize(13)
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        app.setFont(font)
        app.styleHints().colorSchemeChanged.connect(lambda _: self.apply(self.mode))


theme = Theme()


def color(name: str, alpha: float = 1.0) -> QColor:
    """A field of `Colors` in the current theme, or any `#rrggbb`."""
    result = QColor(getattr(theme.colors, name, name))
    result.setAlphaF(alpha)
    return result


def icon(name: str, tone: str = "muted") -> QIcon:
    """A Phosphor icon, such as `"image"`, in one of the current colours."""
    return _icon(name, color(tone).name(), theme.colors)


@cache
def _icon(name: str, tone: str, colors: Colors) -> QIcon:
    return qtawesome.icon(
        f"ph.{name}",
        color=tone,
        color_active=tone,
        color_on=colors.accent_text,
        color_disabled=colors.faint,
    )


def _palette(colors: Colors) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colors.surface), QColor(colors.window))
    texts = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    for roles, value in (
        (texts, colors.text),
        ((role.Base, role.ToolTipBase), colors.surface),
        ((role.AlternateBase,), colors.hover),
        ((role.PlaceholderText,), colors.faint),
        ((role.Highlight, role.Accent), colors.accent),
        ((role.HighlightedText,), "#ffffff"),
        ((role.Link, role.LinkVisited), colors.accent_text),
    ):
        for each in roles:
            palette.setColor(each, QColor(value))
    for each in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colors.faint))
    return palette
