"""Numerical pieces that the models of the papers share."""
