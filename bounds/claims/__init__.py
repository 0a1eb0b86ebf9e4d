"""Claims, the intervals that settle them, and their witnesses."""
