"""Writers, figures and the report."""
