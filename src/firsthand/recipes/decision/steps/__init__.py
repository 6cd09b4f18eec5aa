"""The decision recipe's model calls, one file for each stage of the method."""
