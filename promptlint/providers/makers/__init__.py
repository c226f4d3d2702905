"""One module for each maker of models. Any module here that defines `PROVIDER` is found by the registry."""
