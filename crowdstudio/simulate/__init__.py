"""Simulated crowds, for any study with truth. `crowds` is the way in."""
