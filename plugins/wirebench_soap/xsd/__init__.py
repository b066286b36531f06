"""XML Schema: compile it into a model, and turn the model into JSON Schema."""
