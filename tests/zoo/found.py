"""Each zoo bug, found and shrunk once for all the tests that look at it."""

from functools import cache

from tests.zoo.harness import violation_of

found = cache(violation_of)
