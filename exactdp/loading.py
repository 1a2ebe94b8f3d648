"""A model from wherever a user keeps it. Each reader is loaded only for its own files."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from exactdp import examples
from exactdp.base.arrays import collector_paused
from exactdp.base.errors import InputError, printable, unknown
from exactdp.base.files import decoded, reading
from exactdp.base.progress import announce
from exactdp.formats.builder import build
from exactdp.formats.document import read_document
from exactdp.formats.json_text import read_file, read_json
from exactdp.formats.suffixes import PROGRAMS, READ, TABLES
from exactdp.model.mdp import MDP
from exactdp.numbers.expressions import parameter_name

if TYPE_CHECKING:
    from exactdp.formats.sheets import Sheet

SCHEMA = Path(__file__).parent / "formats" / "model.schema.json"


def _from_sheet(sheet: "Sheet", keys: dict[str, Any], parameters: Mapping[str, object]) -> MDP:
    """A table cannot declare parameters, so giving one a value does."""
    from exactdp.formats.tables import read_table

    declared = {parameter_name(name): raw for name, raw in parameters.items() if parameter_name(name) != "gamma"}
    mdp = build(read_table(sheet, declared), keys | {"parameters": declared})
    used = mdp.names_in_rows
    return replace(mdp, parameters={name: value for name, value in mdp.parameters.items() if name in used})


def _from_file(path: Path, keys: dict[str, Any], parameters: Mapping[str, object]) -> MDP:
    suffix = path.suffix.lower()
    if suffix == ".json":
        return read_document(read_file(path), keys)
    if suffix == ".tra":
        from exactdp.formats.prism import read_prism

        return build(read_prism(path), keys)
    if suffix in PROGRAMS:
        from exactdp.formats.storm import read_program

        return build(read_program(path, parameters)[0], keys)
    with reading(path) as data:
        if suffix == ".drn":
            from exactdp.formats.drn import read_drn

            return build(read_drn(decoded(data)), keys)
        if suffix in TABLES:
            from exactdp.formats.sheets import read_delimited, read_workbook
            from exactdp.formats.tables import the_model_among

            if suffix == ".xlsx":
                return _from_sheet(the_model_among(read_workbook(data)), keys, parameters)
            return _from_sheet(read_delimited(data, "\t" if suffix == ".tsv" else None), keys, parameters)
        if data.lstrip(b"\0\t\n\r \xef\xbb\xbf\xfe\xff")[:1] not in (b"{", b"["):
            raise InputError(f"the name does not say what kind of file this is. The formats are {', '.join(READ)}")
        return read_document(read_json(data), keys)


def _read(source: str | PathLike[str], keys: dict[str, Any], parameters: Mapping[str, object]) -> MDP:
    """The model in a file or, for a bare name that is no file, a bundled example."""
    path = Path(source)
    try:
        missing = not path.exists() or (path.is_dir() and str(source) in examples.NAMES)
    except OSError as error:
        raise InputError(f"cannot read {printable(str(source)[:200])}: {error.strerror}") from None
    if not missing:
        return _from_file(path, keys, parameters)
    if not isinstance(source, str) or source != path.stem:
        hint = f'. For the bundled example, write "{path.stem}"' if path.stem in examples.NAMES else ""
        raise InputError(f"cannot read {printable(str(source))}: there is no such file{hint}")
    if source not in examples.NAMES:
        raise unknown("file or example", source, examples.NAMES, 'Run "exactdp examples" for the list.')
    return replace(examples.model(source), **keys)


def is_program(source: object) -> bool:
    return isinstance(source, str | PathLike) and Path(source).suffix.lower() in PROGRAMS


def load(
    source: Any,
    *,
    gamma: object = None,
    horizon: object = None,
    parameters: Mapping[str, object] | None = None,
    normalize: bool = False,
) -> MDP:
    """Read a model from a file, an example's name, a dict, a matrix or a DataFrame. The keywords override its settings.

    >>> import exactdp
    >>> exactdp.load({"gamma": "1/2", "transitions": [["a", "stay", "a", 1, 3]]})
    <MDP: 1 states, gamma 1/2>
    >>> exactdp.load("chain4", horizon=5)
    <MDP: 4 states, gamma 9/10, horizon 5>
    """
    announce("reading the model")
    with collector_paused():
        keys = {"normalize": True} if normalize else {}
        if isinstance(source, str | PathLike):
            mdp = _read(source, keys, parameters or {})
        elif hasattr(source, "iloc") and source.ndim == 2:
            from exactdp.formats.sheets import read_frame

            mdp = _from_sheet(read_frame(source), keys, parameters or {})
        else:
            mdp = read_document(source, keys)
    return mdp.with_settings(gamma=gamma, horizon=horizon, parameters=None if is_program(source) else parameters)


def as_model(source: Any) -> MDP:
    return source if isinstance(source, MDP) else load(source)
