# Short training for the generated sample. Any setting in docs/configuration.md can go here.
training:
  steps: 250
