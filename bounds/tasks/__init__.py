"""What users ask for: verdicts, least constants, and the measures of a class."""
