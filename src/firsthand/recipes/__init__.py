"""The built-in recipes. Each is found through the entry-point group `firsthand.recipes`."""
