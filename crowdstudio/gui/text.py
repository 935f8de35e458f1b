"""Wording numbers, and keeping users' text from being read as markup."""

import html


def escaped(text: str) -> str:
    """For whatever takes HTML: tooltips, and pyqtgraph's titles, labels and legends."""
    return "<qt>" + html.escape(text).replace("\n", "<br>") + "</qt>" if text else ""


def literal(text: str) -> str:
    """For buttons, check boxes, tabs and menus, where `&` would mark a shortcut."""
    return text.replace("&", "&&")


def shortened(text: str, length: int = 24) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def percent(chance: float) -> str:
    """Never rounds a doubt away: only 0 and 1 show as 0% and 100%."""
    if 0 < chance < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= chance < 1 else f"{chance:.0%}"
