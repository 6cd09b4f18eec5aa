"""Choice items: a question with options, one of which is right."""
