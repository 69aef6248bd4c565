"""Finding out why a finding works, by sending it again with one part left out."""
