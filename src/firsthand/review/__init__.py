"""The builder's look at drafts, before people spend time on them."""
