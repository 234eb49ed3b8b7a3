"""The `coawilda` command. Its modules import heavy libraries inside functions, to keep `--help` quick."""
