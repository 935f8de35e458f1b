"""The window. This is the only package that imports Qt, and it computes nothing itself."""
