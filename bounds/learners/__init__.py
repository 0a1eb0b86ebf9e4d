"""Learners: the protocol, and the minimax strategy."""
