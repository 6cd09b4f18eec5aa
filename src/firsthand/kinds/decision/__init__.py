"""Decision items: whether an assistant should speak up, when, and what it should say."""
