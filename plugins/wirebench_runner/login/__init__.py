"""`auth: {type: login}`: a request or a sequence of the project gets the credentials."""
