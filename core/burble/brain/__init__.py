"""What a room's model can do, over the database. The shell and the chat commands both use it."""
