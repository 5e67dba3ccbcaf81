"""The controller: a step function from time and observations to a gated command."""
