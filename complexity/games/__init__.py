"""Games, function classes, and the reader of their tables."""
