"""Rademacher complexities, covering numbers, dimensions, and the inequalities between them."""
