"""What a study is: its settings, data, model, items, edits, sequences and materials."""
