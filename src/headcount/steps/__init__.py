"""The steps of the loop. `headcount run` calls them in turn; each Kubeflow component calls one."""
