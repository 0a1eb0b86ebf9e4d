"""The ways to bracket a claim's offset value."""
