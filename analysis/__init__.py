"""From a responses table to results, and the automatic metrics of explanations."""
