"""One module or package a command, from a project to its result. The API calls these."""
