"""One plug-in of each sort for firsthand. docs/extending.md explains them."""
