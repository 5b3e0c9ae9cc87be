"""One small module per command. Each makes its heavy imports late, so that `--help` is quick."""
