"""The server and the pages. They forward input and draw snapshots, and decide nothing."""
