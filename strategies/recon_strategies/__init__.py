"""Hypothesis strategies of plain values."""
