"""The shadow ledger: a double-entry check on an application's single-entry money log."""

from recon_props.shadow.ledger import ShadowLedger
from recon_props.shadow.verdict import Reconciliation

__all__ = ["Reconciliation", "ShadowLedger"]
