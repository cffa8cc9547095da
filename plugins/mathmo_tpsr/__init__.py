"""Symbolic regression by a pretrained transformer and tree search. Each name loads its module when first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mathmo_tpsr.backbones import Backbone as Backbone
    from mathmo_tpsr.backbones import BlindPrior as BlindPrior
    from mathmo_tpsr.discovery import Discovery as Discovery
    from mathmo_tpsr.discovery import UndefinedWarning as UndefinedWarning
    from mathmo_tpsr.discovery import discover as discover
    from mathmo_tpsr.discovery import predict as predict
    from mathmo_tpsr.polish import Equation as Equation
    from mathmo_tpsr.regressor import TPSRRegressor as TPSRRegressor
    from mathmo_tpsr.settings import Settings as Settings
    from mathmo_tpsr.transformer import Transformer as Transformer

_MODULES = {
    "Backbone": "backbones",
    "BlindPrior": "backbones",
    "Discovery": "discovery",
    "Equation": "polish",
    "Settings": "settings",
    "TPSRRegressor": "regressor",
    "Transformer": "transformer",
    "UndefinedWarning": "discovery",
    "discover": "discovery",
    "predict": "discovery",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
