"""One reader for each labelling platform's export."""
