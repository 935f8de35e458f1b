"""Draws the `landscapes` sample: `python -m scripts.landscapes`."""
