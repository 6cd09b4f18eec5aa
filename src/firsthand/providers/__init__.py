"""The built-in providers. Each is an entry point, as a plug-in's is.

A provider's `__init__` describes its models, and imports the SDK only when a call is made, so that
`init` and dry runs do not wait for it.
"""
