"""Repeatable experiments."""
