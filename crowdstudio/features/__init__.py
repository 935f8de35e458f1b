"""Images to vectors, with a cache, and 2-D layouts."""
