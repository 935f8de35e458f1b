"""One reader per file format, and matching items to image files."""
