"""Episodes: a user is guided towards a goal over several turns."""
