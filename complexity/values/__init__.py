"""Minimax values, and the strategies that attain them."""
