"""A script that was written against an earlier release's command line still runs."""

from pins import files, surface


def test_every_command_argument_and_flag_is_as_recorded():
    pinned, found = files.lines("commands.txt"), set(surface.command_lines())
    assert len(pinned) > 200
    lost = [line for line in pinned if line not in found]
    assert not lost, "These are gone or have changed:\n" + "\n".join(lost)


def test_no_old_command_needs_something_new():
    pinned = set(files.lines("commands.txt"))
    new = [line for line in surface.command_lines() if line not in pinned]
    required = [line for line in new if line.endswith(" required")]
    assert not [line for line in required if line.split(" -")[0].split(" <")[0] in pinned]
