"""The server, the database, the build and the command line."""
