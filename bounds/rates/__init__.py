"""The rate language: its grammar, its analysis and its evaluation."""
