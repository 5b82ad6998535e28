"""The services in which order, time and refusals matter. Every module here registers its own calls."""

from importlib import import_module
from pkgutil import walk_packages

from .registry import HANDLERS

for _module in walk_packages(__path__, f"{__name__}."):
    import_module(_module.name)

__all__ = ["HANDLERS"]
