"""Runs unmodified code one step at a time, in an order that a policy picks. Knows no money."""
