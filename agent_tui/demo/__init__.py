"""A scripted model and a scratch project, for trying the program without a key."""
