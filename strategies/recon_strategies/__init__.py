"""Hypothesis strategies of plain values: amounts, currencies, splits and sizes."""

from recon_strategies.crowds import headcounts, picks, purses
from recon_strategies.money import amounts, currencies, minor_units, places_of, splits

__all__ = [
    "amounts",
    "currencies",
    "headcounts",
    "minor_units",
    "picks",
    "places_of",
    "purses",
    "splits",
]
