"""Lists the zoo's pairs."""

from importlib import import_module
from pkgutil import iter_modules

from recon_props.zoo.pair import Pair


def pairs(kind: str = "threads") -> list[Pair]:
    """The pair of each module in the subpackage `kind`, sorted by name."""
    package = import_module(f"recon_props.zoo.{kind}")
    names = sorted(module.name for module in iter_modules(package.__path__) if not module.ispkg)
    return [import_module(f"{package.__name__}.{name}").PAIR for name in names]
