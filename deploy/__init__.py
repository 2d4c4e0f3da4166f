"""`make deploy`, `make undeploy` and `make images`."""
