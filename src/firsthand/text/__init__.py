"""Comparing words, and reading which option a reply chooses.

Every release carries these files unchanged, so that other harnesses read replies as we do. They
therefore import only each other, by relative imports, and Python's standard library.
"""
