"""From sources to a report: who counts, the results, their wording, and each way to show them."""
