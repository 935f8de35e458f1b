"""Choosing queries: strategies, the ask loop and sources of answers."""
