"""Hypothesis strategies of plain values: amounts, currencies, splits and sizes."""

from recon_strategies.choices import Choices, choices
from recon_strategies.money import amounts, currencies, places_of, splits

__all__ = ["Choices", "amounts", "choices", "currencies", "places_of", "splits"]
