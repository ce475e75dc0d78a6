"""What a saved model must know to make the same matrix from another table."""

from dataclasses import dataclass

from heatprint.models.selection.encoding import Encoding


@dataclass(frozen=True)
class Recipe:
    titles: tuple[str, ...]
    """The file's columns that are read."""
    texts: tuple[str, ...]
    logged: tuple[str, ...]
    """Those that are taken as log(1 + x / scale), being skewed."""
    scales: tuple[float, ...]
    area: str | None
    parts: tuple[str, ...]
    """Other areas, which are taken as shares of `area`."""
    densities: tuple[str, ...]
    """Amounts that grow with `area`, such as occupants, and are divided by it."""
    mix: tuple[tuple[str, str], ...]
    """Columns that name a use, each with that of its floor area."""
    uses: tuple[str, ...]
    """The uses whose shares of the floor area follow the columns of `encoding`."""
    encoding: Encoding
    inputs: dict[str, tuple[int, ...]]
    """The matrix's columns behind each input that users are told of. The first stands for it."""
