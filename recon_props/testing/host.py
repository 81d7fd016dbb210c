"""What the simulator needs to know of the pytest session that it runs in, if any."""

from __future__ import annotations

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any

#: pytest's configuration, while a session runs. The plugin sets it.
config: Any = None


def option(name: str) -> int | None:
    return None if config is None else config.getoption(f"recon_{name}")


def hosted() -> AbstractContextManager[object]:
    """Lift pytest-django's ban on databases: the sandbox has a guard of its own."""
    key = getattr(sys.modules.get("pytest_django.plugin"), "blocking_manager_key", None)
    blocker = config.stash.get(key, None) if config is not None and key is not None else None
    if blocker is None or "django.db" not in sys.modules:
        return nullcontext()
    return blocker.unblock()  # type: ignore[no-any-return]
