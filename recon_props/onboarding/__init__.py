"""From an empty project to a sound adapter: `init` and `doctor`."""
