"""Natural replacements for the words of a text and the values of a row."""
