"""The built-in kinds of item. Each is found through the entry-point group `firsthand.kinds`."""
