"""What firsthand adds to Label Studio. It runs in the server's Python, which has no firsthand."""
