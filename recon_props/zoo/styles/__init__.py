"""The correct code that pairs share: the rules of bookkeeping, and a module for each style."""
