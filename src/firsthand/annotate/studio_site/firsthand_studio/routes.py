"""Every route of the server, and who may use it. The builder may use them all."""

# Our own pages, by view name. Those for anyone must themselves check who is asking.
PAGES_FOR_ANYONE = {
    "firsthand:crowd",
    "firsthand:crowd-link",
    "firsthand:home",
    "firsthand:sign-in",
    "firsthand:static",
}
# These need the login of someone on the roster, who is then `request.member`.
PAGES_FOR_MEMBERS = {
    "firsthand:answers",
    "firsthand:next",
    "firsthand:progress",
}
