"""From the data that users have to the arrays that the engine reads."""
