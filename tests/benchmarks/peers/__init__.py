"""Measures recon-props beside its peers, on the same ledgers."""
