"""A run that holds given violations, for the tests of what a run writes."""

from recon_props.output.artifacts import Filed
from recon_props.output.results import Coverage, Overview, Run
from recon_props.project.settings import Settings


def run_of(root, *violations, ledger="bank:Adapter"):
    overview = Overview(ledger, False, {"DEAD-LEG": True}, (), {}, (), (), (ledger,))
    settings = Settings(root, root / ".vibeflow", "financial", ledger)
    run = Run("run", settings, overview, (Coverage("DEAD-LEG", True),), violations, "sum", "sum")
    return run, [Filed(v, f"run-v{n}", "test_it.py", "1.json") for n, v in enumerate(violations, 1)]
