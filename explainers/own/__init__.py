"""A researcher's own explanations: from a function or a file, fitted to our parts."""
