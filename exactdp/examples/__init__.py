"""The bundled models."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
NAMES = sorted(["car_rental", *(path.stem for path in FOLDER.glob("*.json"))])


def document(name: str, read_file: Callable[[Path], Any]) -> Any:
    if name == "car_rental":
        from exactdp.examples.car_rental import car_rental

        return car_rental()
    return read_file(FOLDER / f"{name}.json")
