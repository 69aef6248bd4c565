"""Having an attacker model write or translate a message."""
