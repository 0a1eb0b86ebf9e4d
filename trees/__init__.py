"""Rademacher-indexed trees. This package imports nothing from the other two."""
