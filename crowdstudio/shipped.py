"""Where shipped files are: inside the wheel, or beside the package in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE / "_shipped" if (_PACKAGE / "_shipped").is_dir() else _PACKAGE.parent

RESOURCES = _ROOT / "resources"
SAMPLES = _ROOT / "sample_projects"
DOCS = _ROOT / "docs"
