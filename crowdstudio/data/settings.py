"""Settings declared as dataclass fields, from which forms and `--set` are made."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

from crowdstudio.errors import CrowdStudioError

T = TypeVar("T", bool, int, float, str)
Value = bool | int | float | str

_TRUTH_WORDS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class SettingError(CrowdStudioError):
    """An unknown setting, or a value that it cannot take."""


class Setting(NamedTuple):
    """One field's description. Its type is that of its default."""

    name: str
    default: Value
    help: str
    low: float = -math.inf
    high: float = math.inf
    choices: tuple[str, ...] = ()

    def parse(self, given: object) -> Value:
        """`given`, which may be text, as a checked value of this setting's type."""
        text = str(given).strip()
        if isinstance(self.default, bool):
            if text.lower() not in _TRUTH_WORDS:
                raise self._refusal(given, "true or false")
            return _TRUTH_WORDS[text.lower()]
        if isinstance(self.default, str):
            if self.choices and text not in self.choices:
                raise self._refusal(given, f"one of {', '.join(self.choices)}")
            return text
        kind = "a whole number" if isinstance(self.default, int) else "a number"
        try:
            number = type(self.default)(text)
        except ValueError:
            raise self._refusal(given, kind) from None
        if not (math.isfinite(number) and self.low <= number <= self.high):
            upper = f"to {self.high:g}" if math.isfinite(self.high) else "up"
            raise self._refusal(given, f"{kind} from {self.low:g} {upper}")
        return number

    def _refusal(self, given: object, wanted: str) -> SettingError:
        return SettingError(f"{self.name} cannot be {given!r}. Give {wanted}.")


def setting(
    default: T,
    help: str,
    *,
    low: float = -math.inf,
    high: float = math.inf,
    choices: tuple[str, ...] = (),
) -> T:
    """Declare a dataclass field that users may set. `help` is one sentence in plain words."""
    described = {"help": help, "low": low, "high": high, "choices": choices}
    return dataclasses.field(default=default, metadata={"setting": described})


def settings_of(owner: Any) -> dict[str, Setting]:
    """The settings of a dataclass or of an instance, by name."""
    return {
        field.name: Setting(field.name, field.default, **field.metadata["setting"])  # type: ignore[arg-type]
        for field in dataclasses.fields(owner)
        if "setting" in field.metadata
    }


def values_of(instance: Any) -> dict[str, Value]:
    return {name: getattr(instance, name) for name in settings_of(instance)}


def parse_settings(owner: Any, given: Mapping[str, object]) -> dict[str, Any]:
    """Checked keyword arguments for the dataclass `owner`."""
    known = settings_of(owner)
    for name in given:
        if name not in known:
            raise SettingError(f"There is no setting {name!r}. Choose from {', '.join(known)}.")
    return {name: known[name].parse(value) for name, value in given.items()}
