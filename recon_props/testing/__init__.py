"""The simulator from Python and from pytest."""
