"""What every page shares: one template, one stylesheet, and nothing loaded from outside."""
