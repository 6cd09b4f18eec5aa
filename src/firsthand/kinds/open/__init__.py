"""Open items: a question with a reference answer in free text."""
