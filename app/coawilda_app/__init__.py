"""The coawilda service, its client and the command line."""
