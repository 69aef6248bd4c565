"""What an owner has decided about findings, kept in a file that outlasts any one run."""
