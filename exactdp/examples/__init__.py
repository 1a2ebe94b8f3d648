"""The bundled models."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from exactdp.examples import car_rental, gambler

FOLDER = Path(__file__).parent
_BUILT = {"car_rental": car_rental.build, "gambler": gambler.build}
NAMES = sorted([*_BUILT, *(path.stem for path in FOLDER.glob("*.json"))])
_DESCRIPTIONS = {
    "car_rental": car_rental.DESCRIPTION,
    "gambler": gambler.DESCRIPTION,
    "chain4": "A ring of four states in which to move on or wait (our own).",
}


def document(name: str, read_file: Callable[[Path], Any]) -> Any:
    return _BUILT[name]() if name in _BUILT else read_file(FOLDER / f"{name}.json")


def descriptions(read_file: Callable[[Path], Any]) -> dict[str, str]:
    return {name: _DESCRIPTIONS.get(name) or document(name, read_file)["description"] for name in NAMES}
