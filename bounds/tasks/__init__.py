"""What users ask for: verify and tighten."""
