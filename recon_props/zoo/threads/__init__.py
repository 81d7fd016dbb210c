"""Pairs that run on threads and keep their state in memory or behind a wrapped store."""
