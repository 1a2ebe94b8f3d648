"""One check per theorem, each returning exact evidence. The proofs are in the root `proofs/`."""
