"""CrowdStudio: labels you can trust from a crowd's answers."""
