"""Simulated crowds."""
