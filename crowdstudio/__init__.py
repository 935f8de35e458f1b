"""CrowdStudio: labels you can trust from a crowd's answers."""

__version__ = "0.1.0"
