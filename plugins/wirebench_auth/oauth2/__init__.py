"""OAuth 2.0: its grants, a person's login, and the tokens that are kept."""
